id: sweep_outside
kind: scan
subject: sweep
over: hour
techniques: T1046
summary: "{host} tried {peers:count} addresses on {service} within an hour, and {failed_peers:count} gave no service."
needs:
  failed_peers: [8, 80]
  failed_share: [0.3, 0.7]
log_odds: 0.5
weighs:
  failed_peers: {ramp: [80, 5000], by: 3}
  admin_port: 2
  web_port: -1.5
  named: -1.5
  timer_service: -2
  port_hosts: {ramp: [3, 20], by: -0.5}
  relayed: -6
joins_host: true
action: isolate_host
examples:
  - {about: a bot looking for Telnet, given: {failed_peers: 900, failed_share: 0.98, admin_port: true}, expect: read}
  - about: a browser that meets some dead servers
    given: {failed_peers: 40, failed_share: 0.05, web_port: true}
    expect: nothing
