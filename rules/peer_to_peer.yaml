id: peer_to_peer
kind: peer_to_peer
subject: swarm
over: hour
techniques: T1090.003
summary: "{host} called {swarm_peers:count} outside peers within an hour, each on a high port of its own."
needs:
  swarm_peers: [6, 50]
log_odds: 0.5
weighs:
  swarm_peers: {ramp: [50, 1000], by: 1.5}
  named: -1.5
action: collect_evidence
examples:
  - {about: a bot finding its swarm, given: {swarm_peers: 120}, expect: read}
  - {about: a call among a few people, given: {swarm_peers: 9}, expect: nothing}
