id: bulk_upload
kind: bulk_upload
subject: pair
techniques: T1048
summary: "{host} sent {bytes_sent:bytes} to {target} and got little back."
when: {outbound: true, peer_outside: true}
needs:
  bytes_sent: [2.0e+6, 2.0e+8]
  sent_share: [0.6, 0.9]
  failed_share: [1, 0.8]
log_odds: -0.7
weighs:
  bytes_sent: {ramp: [2.0e+8, 5.0e+9], by: 2.5}
  port_oddness: 1.5
  unnamed: 1.2
  alone_among: {ramp: [2, 30], by: 0.8}
  named: -0.5
  pair_age_hours: {ramp: [6, 24], by: -1}
  sent_over_usual: {ramp: [4, 1.5], by: -3}
  peer_hosts: {ramp: [2, 10], by: -3}
  relayed: -6
action: block_peer
examples:
  - about: two gigabytes to a new peer
    given: {outbound: true, peer_outside: true, bytes_sent: 2.0e+9, sent_share: 0.98, failed_share: 0, named: true}
    expect: read
  - about: the same backup as last night
    given: {outbound: true, peer_outside: true, bytes_sent: 2.0e+9, sent_share: 0.98, failed_share: 0, named: true,
            pair_age_hours: 48, sent_over_usual: 1.1}
    expect: nothing
