id: slow_rise
kind: surge
subject: host
summary: "{host} has stayed above its baseline for hours, with no one window standing out."
when: {monitor_block: false}
needs:
  slow_rise: [10, 20]
log_odds: -2
stands_alone: true
examples:
  - {about: a steady excess, given: {slow_rise: 20}, expect: low}
  - {about: a short one, given: {slow_rise: 4}, expect: nothing}
