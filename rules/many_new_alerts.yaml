id: many_new_alerts
kind: many_new_alerts
subject: new_alerts
summary: "{host} raised {new_rules:count} kinds of alert within an hour that it had not raised before."
needs:
  new_rules: [1, 5]
log_odds: -1
weighs:
  new_rules: {ramp: [5, 12], by: 1.5}
  new_foothold_rules: {ramp: [0, 3], by: 2}
joins_host: true
action: collect_evidence
examples:
  - {about: a download that runs and persists, given: {new_rules: 6, new_foothold_rules: 4}, expect: read}
  - {about: two harmless firsts, given: {new_rules: 2, new_foothold_rules: 0}, expect: nothing}
