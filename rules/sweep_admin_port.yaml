# On a full subnet most machines answer, so this counts the machines tried and not the failures.
id: sweep_admin_port
kind: scan
subject: sweep
over: hour
techniques: T1046
summary: "{host} tried {inside_peers:count} protected machines on {service} within an hour."
when: {admin_port: true}
needs:
  inside_peers: [4, 25]
log_odds: -0.5
weighs:
  failed_share: {ramp: [0.2, 0.7], by: 2.5}
  inside_peers: {ramp: [25, 250], by: 1.5}
joins_host: true
action: isolate_host
examples:
  - {about: a subnet swept for SMB, given: {admin_port: true, inside_peers: 60, failed_share: 0.8}, expect: read}
  - {about: an administrator's round, given: {admin_port: true, inside_peers: 8, failed_share: 0}, expect: nothing}
