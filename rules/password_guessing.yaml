id: password_guessing
kind: password_guessing
subject: logins
over: hour
techniques: T1110.001
summary: "{failed_logins:count} logins from {peer} to {host} failed within an hour."
when: {outbound: false}
needs:
  failed_logins: [4, 30]
  failed_login_share: [0.3, 0.8]
log_odds: -1.6
weighs:
  peer_inside: 2
  failed_logins: {ramp: [30, 1000], by: 2}
  accounts_tried: {ramp: [3, 20], by: 1}
  from_internet: -0.3
action: block_peer
examples:
  - about: a workstation guessing at a server
    given: {failed_logins: 80, failed_login_share: 1, peer_inside: true}
    expect: read
  - about: a passer-by at a public SSH port
    given: {failed_logins: 60, failed_login_share: 1, from_internet: true}
    expect: low
  - {about: a forgotten password, given: {failed_logins: 6, failed_login_share: 0.85, peer_inside: true}, expect: nothing}
