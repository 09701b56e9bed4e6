id: flood_distributed
kind: flood
subject: probes
techniques: T1498
summary: "{host} was hit by {probes:count} outside addresses within an hour."
needs:
  probes: [5000, 50000]
log_odds: 1
examples:
  - {about: a hundred thousand sources, given: {probes: 100000}, expect: read}
  - {about: the usual scanning, given: {probes: 900}, expect: nothing}
