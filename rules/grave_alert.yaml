# Nothing here lowers the result: a grave alert is always a finding, and one to read when it is new for the site.
id: grave_alert
kind: grave_alert
subject: alert
summary: '{host} raised the grave alert "{signature}".'
needs:
  grave: true
log_odds: -1.9
weighs:
  new_for_site: 2
  new_for_host: 0.5
  about_malware: 1.5
  level: {ramp: [12, 15], by: 1.5}
  site_unseen_hours: {ramp: [1, 48], by: 0.7}
joins_host: true
stands_alone: true
action: collect_evidence
examples:
  - {about: the first of its kind, given: {grave: true, level: 12, new_for_site: true, new_for_host: true}, expect: read}
  - {about: known malware on one more host, given: {grave: true, new_for_host: true, about_malware: true}, expect: read}
  - {about: the same policy alert as every day, given: {grave: true, level: 12}, expect: low}
