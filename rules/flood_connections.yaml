id: flood_connections
kind: flood
subject: pair
techniques: T1499
summary: "{connections:count} connections passed between {host} and {target} in a quarter hour or less, {connection_rate:count} a second."
needs:
  connections: [300, 3000]
  connection_rate: [1, 15]
log_odds: -0.5
weighs:
  failed_share: {ramp: [0.3, 0.9], by: 3}
  peer_inside: -1.5
  pair_age_hours: {ramp: [1, 24], by: -1.5}
  timer_service: -1.5
  relayed: -4
joins_host: true
action: isolate_host
examples:
  - about: ten thousand unanswered connections in a minute
    given: {connections: 10000, connection_rate: 170, failed_share: 1}
    expect: read
  - about: an application server and its database
    given: {connections: 18000, connection_rate: 20, failed_share: 0, peer_inside: true, pair_age_hours: 30}
    expect: nothing
