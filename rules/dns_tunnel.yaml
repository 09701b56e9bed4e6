id: dns_tunnel
kind: dns_tunnel
subject: subdomains
over: hour
techniques: T1071.004
summary: "{host} looked up {names:count} different names under {domain} within an hour, carrying {name_bytes:bytes}."
needs:
  names: [15, 120]
  name_length: [8, 24]
log_odds: -1.2
weighs:
  encoded_share: {ramp: [0.4, 0.9], by: 1.5}
  text_record_share: {ramp: [0.2, 0.7], by: 1.5}
  name_bytes: {ramp: [5000, 200000], by: 2.5}
  relayed: -8
joins_host: true
action: block_domain
examples:
  - about: commands over TXT records
    given: {names: 400, name_length: 40, name_bytes: 16000, encoded_share: 1, text_record_share: 1}
    expect: read
  - {about: a video site's many servers, given: {names: 60, name_length: 17, name_bytes: 1000}, expect: nothing}
