# Stolen passwords make every later step look like ordinary use, so this alert may be the only one that there is.
id: credential_theft
kind: rare_alert
subject: alert
summary: '{host} raised "{signature}", which is new for it and tells of stolen credentials.'
when: {grave: false, about_failed_login: false}
needs:
  about_credential_theft: true
  new_for_host: true
  level: [3, 7]
log_odds: -0.6
weighs:
  new_for_site: 0.9
  rule_hosts: {ramp: [1, 8], by: -2}
joins_host: true
stands_alone: true
action: collect_evidence
examples:
  - about: a tool that dumps passwords, seen for the first time
    given: {about_credential_theft: true, new_for_host: true, new_for_site: true, level: 7}
    expect: read
  - about: a rule that the site's backup agent sets off everywhere
    given: {about_credential_theft: true, new_for_host: true, level: 10, rule_hosts: 30}
    expect: nothing
