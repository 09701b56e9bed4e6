id: password_guessing_outbound
kind: password_guessing
subject: logins
over: hour
techniques: T1110.001
summary: "{failed_logins:count} logins from {host} to {peer} failed within an hour."
when: {outbound: true}
needs:
  failed_logins: [4, 30]
  failed_login_share: [0.3, 0.8]
log_odds: 1
action: isolate_host
examples:
  - {about: a host guessing at a stranger, given: {outbound: true, failed_logins: 90, failed_login_share: 1}, expect: read}
  - {about: a wrong key, given: {outbound: true, failed_logins: 3, failed_login_share: 0.75}, expect: nothing}
