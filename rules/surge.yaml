# Even with all that the autoencoder can add, a surge alone stays low.
id: surge
kind: surge
subject: host
summary: "{host} was far busier than usual: the monitor says BLOCK, at {deviation:count} standard deviations."
when: {monitor_block: true}
needs:
  deviation: [2, 6]
log_odds: -2
weighs:
  deviation: {ramp: [6, 20], by: 0.4}
stands_alone: true
examples:
  - {about: a sudden hundredfold, given: {monitor_block: true, deviation: 9}, expect: low}
  - {about: a busy quarter hour, given: {monitor_block: false, deviation: 2.5}, expect: nothing}
