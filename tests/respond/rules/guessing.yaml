id: guessing
kind: guessing
subject: logins
over: hour
summary: "{failed_logins:count} logins to {host}{from_peer} failed."
when: {outbound: false}
needs:
  failed_logins: [9, 10]
log_odds: 4
action: block_peer
examples:
  - {about: a word list, given: {failed_logins: 12}, expect: read}
  - {about: a typo, given: {failed_logins: 1}, expect: nothing}
