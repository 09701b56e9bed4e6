id: web_scan
kind: web_scan
subject: web
over: hour
techniques: T1595.003
summary: "{peer} asked {host} for {refused_paths:count} pages that it refused or does not have, within an hour."
when: {outbound: false}
needs:
  refused_paths: [8, 60]
  refused_share: [0.2, 0.6]
log_odds: -1.7
weighs:
  peer_inside: 2.5
  from_internet: 1.8
  strangers: {ramp: [2, 6], by: -2}
  refused_paths: {ramp: [200, 3000], by: 2.5}
action: block_peer
examples:
  - {about: a word list from inside, given: {refused_paths: 300, refused_share: 0.95, peer_inside: true}, expect: read}
  - {about: a bot passing by, given: {refused_paths: 90, refused_share: 1, from_internet: true, strangers: 50}, expect: low}
  - {about: a page with broken images, given: {refused_paths: 12, refused_share: 0.1, peer_inside: true}, expect: nothing}
