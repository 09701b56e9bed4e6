# Chat, push and streaming hold connections for days, so length alone is not worth reading.
id: long_connection
kind: long_connection
subject: pair
techniques: T1071
summary: "{host} held a connection to {target} open for {longest_seconds:seconds}."
when: {outbound: true, peer_outside: true}
needs:
  longest_seconds: [60, 1800]
log_odds: -4.5
weighs:
  longest_seconds: {ramp: [1800, 43200], by: 1.5}
  tcp: 1
  port_oddness: 3.5
  wrong_protocol: 2.5
  failed_before: {ramp: [3, 12], by: 1}
  unnamed: 0.7
  named: -1
  alone_among: {ramp: [2, 30], by: 0.5}
  peer_hosts: {ramp: [2, 10], by: -4}
  port_hosts: {ramp: [2, 10], by: -1}
  relayed: -6
action: watch_peer
examples:
  - about: two hours on a port that no client uses
    given: {outbound: true, peer_outside: true, longest_seconds: 7200, tcp: true, port_oddness: 1}
    expect: read
  - about: a day of push notifications over TLS
    given: {outbound: true, peer_outside: true, longest_seconds: 86000, tcp: true, named: true}
    expect: nothing
