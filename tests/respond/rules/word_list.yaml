# A user's own rule gets the action that it asks for, so these tests do not depend on how the policy was trained.
id: word_list
kind: word_list
subject: web
over: hour
summary: "{peer} asked {host} for {refused_paths:count} pages that it does not have."
when: {outbound: false}
needs:
  refused_paths: [29, 30]
log_odds: 4
action: block_peer
examples:
  - {about: a word list, given: {refused_paths: 40}, expect: read}
  - {about: a dead link, given: {refused_paths: 1}, expect: nothing}
