id: alert_burst
kind: alert_burst
subject: alert
summary: '{host} raised "{signature}" far more often than before.'
needs:
  alerts: [10, 100]
  burst_factor: [2, 15]
  level: [2, 5]
log_odds: -2
weighs:
  alerts: {ramp: [100, 3000], by: 1}
  watched_hours: {ramp: [2, 48], by: 0.5}
  about_exploit: 1.2
  about_probing: 1.2
  about_malware: 1.5
  about_housekeeping: -2.5
  about_failed_login: -1
  strangers: {ramp: [2, 6], by: -3}
joins_host: true
action: collect_evidence
examples:
  - about: thousands of web attack alerts on a quiet server
    given: {alerts: 4000, burst_factor: 400, level: 5, watched_hours: 70, about_exploit: true}
    expect: read
  - {about: the usual flood of one rule, given: {alerts: 900, burst_factor: 1.2, level: 6}, expect: nothing}
