# Every public address is scanned all day. Only a thorough look at one machine stands out.
id: port_scan_inbound
kind: scan
subject: ports
over: hour
techniques: T1595.001
summary: "{peer} tried {closed_ports:count} closed ports of {host} within an hour."
when: {from_internet: true}
needs:
  closed_ports: [10, 100]
log_odds: 0.2
weighs:
  strangers: {ramp: [2, 6], by: -2}
  closed_ports: {ramp: [500, 4000], by: 2.2}
action: watch_peer
examples:
  - {about: five thousand ports, given: {from_internet: true, closed_ports: 5000, strangers: 90}, expect: read}
  - {about: a scanner passing by, given: {from_internet: true, closed_ports: 150, strangers: 90}, expect: low}
