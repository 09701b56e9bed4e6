id: remote_execution
kind: lateral_movement
subject: remote_control
techniques: [T1021.002, T1569.002]
summary: "{host} used the administrative shares or services of {peer}."
needs:
  admin_actions: [0, 1]
log_odds: -1.5
weighs:
  remote_runs: 2
  admin_shares: 0.5
  programs_copied: 1.5
  routine: -4
joins_host: true
action: isolate_host
examples:
  - about: a program copied to ADMIN$ and started as a service
    given: {admin_actions: 4, admin_shares: 2, programs_copied: 1, remote_runs: 2}
    expect: read
  - {about: a look at a drive, given: {admin_actions: 1, admin_shares: 1}, expect: low}
  - about: the deployment server, as every day
    given: {admin_actions: 3, admin_shares: 1, remote_runs: 2, routine: true}
    expect: nothing
