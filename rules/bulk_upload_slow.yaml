id: bulk_upload_slow
kind: bulk_upload
subject: pair_history
techniques: T1030
summary: "{host} has sent {target} {daily_bytes_sent:bytes} within a day, a little at a time."
when: {outbound: true, peer_outside: true}
needs:
  daily_bytes_sent: [1.0e+7, 1.0e+9]
  sent_share: [0.6, 0.9]
  pair_age_hours: [0.25, 2]
log_odds: 0
weighs:
  port_oddness: 1.5
  unnamed: 1.2
  alone_among: {ramp: [2, 30], by: 0.8}
  named: -0.5
  pair_age_hours: {ramp: [16, 24], by: -4}
  peer_hosts: {ramp: [2, 10], by: -3}
  relayed: -6
action: block_peer
examples:
  - about: a gigabyte in small pieces over ten hours
    given: {outbound: true, peer_outside: true, daily_bytes_sent: 1.0e+9, sent_share: 0.95, pair_age_hours: 10, unnamed: true}
    expect: read
  - about: a camera that has streamed to its vendor for a week
    given: {outbound: true, peer_outside: true, daily_bytes_sent: 4.0e+9, sent_share: 0.97, pair_age_hours: 168, named: true}
    expect: nothing
