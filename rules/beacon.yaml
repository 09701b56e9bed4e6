# Ordinary software calls home on a timer too. It does so less often, by name, on a web port, and from many hosts.
id: beacon
kind: beacon
subject: calls
techniques: T1071
summary: "{host} has called {target} every {period_seconds:seconds} for {duration}."
needs:
  interval_regularity: [0.45, 0.7]
  calls: [5, 20]
  span_seconds: [100, 1200]
log_odds: -2.1
weighs:
  daily_calls: {ramp: [40, 1000], by: 3.5}
  span_seconds: {ramp: [7200, 72000], by: 1.5}
  period_seconds: {ramp: [300, 60], by: 0.6}
  port_oddness: 2.2
  cleartext_port: 0.5
  failed_share: {ramp: [0.5, 0.95], by: 1.5}
  bare_address: 2
  unnamed: 0.8
  alone_among: {ramp: [2, 30], by: 0.8}
  named: -1.1
  round_period: {ramp: [0.3, 0.7], by: -1.2}
  browser_share: -1.5
  port_reuse: {ramp: [0.4, 0.8], by: -3}
  updater: {ramp: [0, 0.5], by: -4}
  peer_hosts: {ramp: [2, 10], by: -4}
  peer_inside: -6.5
  timer_service: -7
  relayed: -8
  to_proxy: -12
action: block_peer
examples:
  - about: a call a minute for six hours
    given: {interval_regularity: 0.98, calls: 360, daily_calls: 360, span_seconds: 21600, period_seconds: 60,
            named: true}
    expect: read
  - about: five minutes with 50% jitter, for a day
    given: {interval_regularity: 0.71, calls: 288, daily_calls: 288, span_seconds: 86000, named: true}
    expect: read
  - about: an hourly update check
    given: {interval_regularity: 1, calls: 24, daily_calls: 24, span_seconds: 82800, round_period: 1, updater: 1}
    expect: nothing
  - about: time synchronisation
    given: {interval_regularity: 1, calls: 1350, daily_calls: 1350, span_seconds: 86000, timer_service: true}
    expect: nothing
  - about: a burst of retries
    given: {interval_regularity: 1, calls: 30, daily_calls: 30, span_seconds: 30, failed_share: 1, port_oddness: 1}
    expect: nothing
