id: dns_tunnel_slow
kind: dns_tunnel
subject: subdomains
over: day
techniques: T1048.003
summary: "{host} looked up {names:count} different names under {domain} within a day, carrying {name_bytes:bytes}."
needs:
  names: [60, 500]
  name_length: [12, 30]
  encoded_share: [0.4, 0.9]
log_odds: 0.3
weighs:
  text_record_share: {ramp: [0.2, 0.7], by: 1.5}
  name_bytes: {ramp: [20000, 1000000], by: 2}
  relayed: -8
action: block_domain
examples:
  - about: a file leaving at one name a minute
    given: {names: 1400, name_length: 60, name_bytes: 84000, encoded_share: 1}
    expect: read
  - {about: a cloud provider's hosts, given: {names: 300, name_length: 25, encoded_share: 0.3}, expect: nothing}
