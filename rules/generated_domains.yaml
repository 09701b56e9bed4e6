# Some generators make names that read like words, so their number is what is needed, and their look only weighs.
id: generated_domains
kind: generated_domains
subject: domains
over: hour
techniques: T1568.002
summary: "{host} looked up {missing_domains:count} domains that do not exist within an hour."
needs:
  missing_domains: [4, 30]
log_odds: 0
weighs:
  missing_domains: {ramp: [30, 500], by: 2.5}
  random_share: {ramp: [0.3, 0.8], by: 1.5}
  found_domains: {ramp: [200, 3000], by: -1.5}
  relayed: -8
joins_host: true
action: isolate_host
examples:
  - {about: sixty random names, given: {missing_domains: 60, random_share: 0.9, found_domains: 20}, expect: read}
  - {about: typing mistakes and dead links, given: {missing_domains: 6, found_domains: 300}, expect: nothing}
