id: generated_domains_slow
kind: generated_domains
subject: domains
over: day
techniques: T1568.002
summary: "{host} looked up {missing_domains:count} domains that do not exist within a day."
needs:
  missing_domains: [10, 80]
log_odds: -0.7
weighs:
  random_share: {ramp: [0.3, 0.8], by: 2}
  found_domains: {ramp: [500, 10000], by: -1.5}
  relayed: -8
action: isolate_host
examples:
  - {about: a name every quarter hour, given: {missing_domains: 96, random_share: 0.85, found_domains: 300}, expect: read}
  - {about: a day of browsing, given: {missing_domains: 18, random_share: 0.2, found_domains: 900}, expect: nothing}
