id: password_spraying
kind: password_guessing
subject: logins
over: day
techniques: T1110.003
summary: "{accounts_tried:count} accounts on {host} were tried{from_peer} within a day, and {failed_logins:count} logins failed."
when: {outbound: false}
needs:
  accounts_tried: [3, 15]
  failed_login_share: [0.3, 0.8]
log_odds: -1.6
weighs:
  peer_inside: 3
  from_internet: 1.8
  strangers: {ramp: [2, 6], by: -2}
action: block_peer
examples:
  - about: one password for forty accounts
    given: {accounts_tried: 40, failed_login_share: 0.97, peer_inside: true}
    expect: read
  - about: typing mistakes on a terminal server
    given: {accounts_tried: 20, failed_login_share: 0.04, peer_inside: true}
    expect: nothing
