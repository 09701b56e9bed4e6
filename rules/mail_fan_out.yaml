id: mail_fan_out
kind: spam
subject: sweep
over: hour
techniques: T1566
summary: "{host} tried to deliver mail to {peers:count} different servers within an hour."
when: {mail_port: true, peer_outside: true}
needs:
  peers: [5, 50]
log_odds: 1
weighs:
  relayed: -6
joins_host: true
action: isolate_host
examples:
  - {about: a workstation sending in bulk, given: {mail_port: true, peer_outside: true, peers: 200}, expect: read}
  - {about: the mail server, given: {mail_port: true, peer_outside: true, peers: 200, relayed: true}, expect: nothing}
