id: rare_alert
kind: rare_alert
subject: alert
summary: '{host} raised "{signature}", which is new for it.'
when: {grave: false}
needs:
  level: [2, 6]
  new_for_host: true
log_odds: -3.6
weighs:
  level: {ramp: [6, 11], by: 1.5}
  host_unseen_hours: {ramp: [0.25, 48], by: 1}
  site_unseen_hours: {ramp: [0.25, 48], by: 0.5}
  about_malware: 2
  about_credential_theft: 2
  about_foothold: 1
  about_exploit: 0.7
  about_probing: 0.7
  about_failed_login: -1.5
  about_housekeeping: -2
  rule_hosts: {ramp: [1, 8], by: -1.5}
  strangers: {ramp: [2, 6], by: -2}
joins_host: true
action: collect_evidence
examples:
  - about: a first level 10 alert about persistence, after days
    given: {level: 10, new_for_host: true, host_unseen_hours: 72, site_unseen_hours: 72, about_foothold: true}
    expect: read
  - about: a first package upgrade
    given: {level: 7, new_for_host: true, host_unseen_hours: 72, site_unseen_hours: 72, about_housekeeping: true}
    expect: nothing
