# An operator at the keyboard polls fast and unevenly, and often has no domain.
id: beacon_bare_address
kind: beacon
subject: calls
techniques: T1071.001
summary: "{host} has called {target} {calls:count} times in {duration}, asking for a bare address and not a name."
when: {peer_outside: true}
needs:
  bare_address: [0.3, 0.9]
  calls: [3, 40]
log_odds: -0.5
weighs:
  daily_calls: {ramp: [40, 1000], by: 2}
  port_oddness: 2
  named: -1.5
  browser_share: -2
  updater: {ramp: [0, 0.5], by: -5}
  peer_hosts: {ramp: [2, 10], by: -4}
  relayed: -8
  to_proxy: -12
action: block_peer
examples:
  - about: a hundred TLS sessions to an address on an alternate port
    given: {peer_outside: true, bare_address: 1, calls: 100, daily_calls: 100, port_oddness: 0.5}
    expect: read
  - about: updates from a cache that is known by its address
    given: {peer_outside: true, bare_address: 1, calls: 200, daily_calls: 200, updater: 1}
    expect: nothing
