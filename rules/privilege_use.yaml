# A first sudo is usually a new colleague. It is worth reading from a service account, or during other trouble.
id: privilege_use
kind: privilege_use
subject: alert
techniques: T1548
summary: 'On {host}, {user} used privilege in a way that is new there: "{signature}".'
when: {about_privilege: true, about_failed_login: false}
needs:
  new_for_host: true
log_odds: -1.9
weighs:
  host_unseen_hours: {ramp: [4, 168], by: 1}
  service_account: 3.5
  grasping_command: 1.2
joins_host: true
action: collect_evidence
examples:
  - about: the web server's account runs sudo
    given: {about_privilege: true, new_for_host: true, service_account: true}
    expect: read
  - {about: a colleague's first sudo, given: {about_privilege: true, new_for_host: true, host_unseen_hours: 30}, expect: low}
  - {about: the administrator's daily sudo, given: {about_privilege: true, new_for_host: false}, expect: nothing}
