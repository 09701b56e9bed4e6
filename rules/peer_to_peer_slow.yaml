id: peer_to_peer_slow
kind: peer_to_peer
subject: swarm
over: day
techniques: T1090.003
summary: "{host} called {swarm_peers:count} outside peers within a day, each on a high port of its own."
needs:
  swarm_peers: [20, 150]
log_odds: 0.5
weighs:
  named: -1.5
action: collect_evidence
examples:
  - {about: a few new peers every hour, given: {swarm_peers: 200}, expect: read}
  - {about: a day with several calls, given: {swarm_peers: 35}, expect: nothing}
