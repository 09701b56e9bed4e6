id: login_after_guessing
kind: login_after_guessing
subject: login_success
techniques: [T1110, T1078]
summary: "A login to {host}{as_user}{from_peer} succeeded after {failures_before:count} failures in a row."
when: {outbound: false}
needs:
  failures_before: [3, 15]
log_odds: -0.8
weighs:
  failures_before: {ramp: [15, 200], by: 2}
  peer_outside: 3
  peer_inside: 1
  earlier_logins: {ramp: [0, 2], by: -3}
joins_host: true
action: block_peer
examples:
  - about: a stranger gets in after forty tries
    given: {failures_before: 40, peer_outside: true, earlier_logins: 0}
    expect: read
  - about: a phone with the old password, until it is changed
    given: {failures_before: 25, peer_inside: true, earlier_logins: 300}
    expect: nothing
