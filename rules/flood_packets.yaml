id: flood_packets
kind: flood
subject: pair
techniques: T1498.001
summary: "{packets:count} packets went one way between {host} and {target}, {packet_rate:count} a second, with next to no reply."
needs:
  packets: [3000, 30000]
  packet_rate: [100, 1000]
  reply_ratio: [0.05, 0.01]
log_odds: 2
weighs:
  peer_inside: -3
  pair_age_hours: {ramp: [1, 24], by: -2}
joins_host: true
action: isolate_host
examples:
  - about: a million datagrams in five minutes
    given: {packets: 1000000, packet_rate: 3300, reply_ratio: 0}
    expect: read
  - about: a fast upload, which is acknowledged
    given: {packets: 1000000, packet_rate: 3300, reply_ratio: 0.4}
    expect: nothing
