id: password_guessing
kind: password_guessing
subject: logins
over: hour
techniques: T1110.001
summary: "{failed_logins:count} logins to {host}{from_peer} failed within an hour."
when: {outbound: false}
needs:
  failed_logins: [4, 30]
  failed_login_share: [0.3, 0.8]
log_odds: -1.6
weighs:
  peer_inside: 2
  from_internet: 1.5
  failed_logins: {ramp: [30, 5000], by: 1.5}
  accounts_tried: {ramp: [3, 20], by: 0.3}
  strangers: {ramp: [2, 6], by: -1.8}
action: block_peer
examples:
  - about: a workstation guessing at a server
    given: {failed_logins: 80, failed_login_share: 1, peer_inside: true}
    expect: read
  - about: a passer-by at a public SSH port
    given: {failed_logins: 60, failed_login_share: 1, from_internet: true, strangers: 40}
    expect: low
  - about: the only stranger that this host has seen
    given: {failed_logins: 120, failed_login_share: 1, from_internet: true, strangers: 1}
    expect: read
  - {about: a forgotten password, given: {failed_logins: 6, failed_login_share: 0.85, peer_inside: true}, expect: nothing}
