# A bot whose controller is gone backs off and retries, so its calls need not be even.
id: beacon_unanswered
kind: beacon
subject: calls
techniques: T1071
summary: "{host} has kept calling {target} for {duration}, though {failed_share:share} of its attempts get no service."
when: {peer_outside: true}
needs:
  failed_share: [0.4, 0.9]
  calls: [8, 40]
  span_seconds: [600, 7200]
log_odds: -1.5
weighs:
  daily_calls: {ramp: [40, 1000], by: 2}
  port_oddness: 2.5
  unnamed: 1
  named: -0.5
  port_reuse: {ramp: [0.4, 0.8], by: -2}
  peer_hosts: {ramp: [2, 10], by: -4}
  timer_service: -5
  relayed: -8
action: block_peer
examples:
  - about: three hours of calls to a dead high port
    given: {peer_outside: true, failed_share: 1, calls: 150, daily_calls: 150, span_seconds: 10800, port_oddness: 1}
    expect: read
  - about: a time server that is gone
    given: {peer_outside: true, failed_share: 1, calls: 90, daily_calls: 90, span_seconds: 86000, timer_service: true}
    expect: nothing
