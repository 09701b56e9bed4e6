id: port_scan_slow
kind: scan
subject: ports
over: day
techniques: T1046
summary: "{host} tried {closed_ports:count} closed ports of {peer} within a day."
when: {outbound: true}
needs:
  tcp_ports: [20, 150]
log_odds: 1
action: isolate_host
examples:
  - {about: one port every five minutes, given: {outbound: true, tcp_ports: 280}, expect: read}
  - {about: a client that tries a few, given: {outbound: true, tcp_ports: 12}, expect: nothing}
