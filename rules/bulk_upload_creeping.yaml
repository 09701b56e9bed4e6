# The other upload rules make allowance for what a pair has long done, which a patient thief can teach them.
id: bulk_upload_creeping
kind: bulk_upload
subject: pair
techniques: T1030
summary: "{host} sent {bytes_sent:bytes} to {target}. Its uploads there have doubled {doublings:count} times, step by step."
when: {outbound: true, peer_outside: true}
needs:
  doublings: [4, 7]
  bytes_sent: [2.0e+6, 1.0e+8]
  sent_share: [0.6, 0.9]
log_odds: 1
weighs:
  port_oddness: 1.5
  unnamed: 1.2
  peer_hosts: {ramp: [2, 10], by: -3}
  relayed: -6
stands_alone: true
action: block_peer
examples:
  - about: an upload that has grown a little every few hours for days
    given: {outbound: true, peer_outside: true, bytes_sent: 1.0e+8, sent_share: 0.98, doublings: 8, named: true}
    expect: read
  - about: a sync client that has had a few big days
    given: {outbound: true, peer_outside: true, bytes_sent: 2.0e+9, sent_share: 0.98, doublings: 3, named: true}
    expect: nothing
