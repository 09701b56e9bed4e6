id: web_scan_outbound
kind: web_scan
subject: web
over: hour
techniques: T1595.003
summary: "{host} asked {target} for {refused_paths:count} pages that it refused or does not have, within an hour."
when: {outbound: true}
needs:
  refused_paths: [20, 200]
  refused_share: [0.3, 0.8]
log_odds: 1
weighs:
  relayed: -6
action: collect_evidence
examples:
  - {about: a host scanning a stranger, given: {outbound: true, refused_paths: 900, refused_share: 0.97}, expect: read}
  - {about: a mirror without translations, given: {outbound: true, refused_paths: 24, refused_share: 0.4}, expect: nothing}
