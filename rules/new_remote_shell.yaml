# Administrators do this all day. It matters when the host that does it is in trouble already.
id: new_remote_shell
kind: lateral_movement
subject: pair
techniques: T1021
summary: "{host} opened a remote shell or desktop on {target}, which it had not used before in these logs."
when: {outbound: true, peer_inside: true, shell_port: true}
needs:
  pair_age_hours: [0.25, 0]
  failed_share: [1, 0.8]
  watched_hours: [0, 0.25]
log_odds: -1.9
weighs:
  peer_hosts: {ramp: [1, 5], by: -2}
joins_host: true
stands_alone: true
examples:
  - about: WinRM to a workstation for the first time
    given: {outbound: true, peer_inside: true, shell_port: true, pair_age_hours: 0, failed_share: 0, watched_hours: 5}
    expect: low
  - about: the bastion that everybody uses
    given: {outbound: true, peer_inside: true, shell_port: true, pair_age_hours: 0, failed_share: 0, watched_hours: 5,
            peer_hosts: 12}
    expect: nothing
