id: port_scan
kind: scan
subject: ports
over: hour
techniques: T1046
summary: "{host} tried {closed_ports:count} closed ports of {peer} within an hour."
when: {outbound: true}
needs:
  closed_ports: [8, 80]
# Traceroute and calls walk through UDP ports.
log_odds: -1.5
weighs:
  tcp_ports: {ramp: [8, 60], by: 3}
  closed_ports: {ramp: [100, 3000], by: 2}
joins_host: true
action: isolate_host
examples:
  - {about: the hundred commonest ports, given: {outbound: true, closed_ports: 97, tcp_ports: 97}, expect: read}
  - {about: a traceroute, given: {outbound: true, closed_ports: 45, tcp_ports: 0}, expect: nothing}
