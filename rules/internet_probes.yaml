id: internet_probes
kind: probing
subject: probes
techniques: T1595
summary: "{host} turned away {records} probes from the Internet in {duration}."
needs:
  probes: [5, 30]
log_odds: -2
examples:
  - {about: an hour on a public address, given: {probes: 400}, expect: low}
  - {about: a stray packet, given: {probes: 2}, expect: nothing}
