id: sweep_slow
kind: scan
subject: sweep
over: day
techniques: T1046
summary: "{host} tried {peers:count} addresses on {service} within a day, and {failed_peers:count} gave no service."
needs:
  failed_peers: [20, 200]
  failed_share: [0.5, 0.85]
log_odds: -0.5
weighs:
  admin_port: 2
  inside_peers: {ramp: [20, 100], by: 1}
  web_port: -1
  named: -1.5
  timer_service: -2
  port_hosts: {ramp: [3, 20], by: -0.5}
  relayed: -6
joins_host: true
action: isolate_host
examples:
  - about: one address every five minutes
    given: {failed_peers: 250, failed_share: 0.9, inside_peers: 280, admin_port: true}
    expect: read
  - {about: a day of browsing, given: {failed_peers: 220, failed_share: 0.1, web_port: true}, expect: nothing}
