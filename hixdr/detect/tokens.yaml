# What the networks read. A token is one row of a subject, with its circumstances.

# Only rules read these. The networks' layout stays as it is, so models that users have trained still load.
rules_only: [doublings]

# A row becomes a token once any of its subject's features below reaches `from`. These floors only save work: they lie
# far below anything worth reading. If the networks take a token for an attack and no rule does, it is worded as here.
notable:
  - {subject: calls, feature: calls, from: 5, kind: beacon, techniques: T1071, action: watch_peer,
     summary: "{host} has called {target} {calls:count} times in {duration}."}
  - {subject: pair, feature: longest_seconds, from: 180, kind: long_connection, techniques: T1071, action: watch_peer,
     summary: "{host} held a connection with {target} open for {longest_seconds:seconds}."}
  - {subject: pair, feature: bytes_sent, from: 2.0e+6, kind: bulk_upload, techniques: T1048, action: watch_peer,
     summary: "{host} sent {bytes_sent:bytes} to {target}."}
  - {subject: pair, feature: connections, from: 300, kind: flood, techniques: T1499, action: collect_evidence,
     summary: "{connections:count} connections passed between {host} and {target} in a quarter hour or less."}
  - {subject: pair, feature: packets, from: 10000, kind: flood, techniques: T1498.001, action: collect_evidence,
     summary: "{packets:count} packets went one way between {host} and {target}, {packet_rate:count} a second."}
  - {subject: pair_history, feature: daily_bytes_sent, from: 1.0e+7, kind: bulk_upload, techniques: T1030,
     action: watch_peer, summary: "{host} has sent {target} {daily_bytes_sent:bytes} within a day."}
  - {subject: sweep, over: hour, feature: failed_peers, from: 6, kind: scan, techniques: T1046,
     summary: "{host} tried {peers:count} addresses on {service} within an hour, and {failed_peers:count} gave no service."}
  - {subject: sweep, over: hour, feature: peers, from: 5, kind: scan, techniques: T1046,
     summary: "{host} tried {peers:count} addresses on {service} within an hour."}
  - {subject: sweep, over: day, feature: failed_peers, from: 15, kind: scan, techniques: T1046,
     summary: "{host} tried {peers:count} addresses on {service} within a day, and {failed_peers:count} gave no service."}
  - {subject: ports, over: hour, feature: closed_ports, from: 6, kind: scan, techniques: T1046,
     summary: "{closed_ports:count} closed ports were tried between {host} and {peer} within an hour."}
  - {subject: ports, over: day, feature: closed_ports, from: 15, kind: scan, techniques: T1046,
     summary: "{closed_ports:count} closed ports were tried between {host} and {peer} within a day."}
  - {subject: swarm, over: hour, feature: swarm_peers, from: 6, kind: peer_to_peer, techniques: T1090.003,
     summary: "{host} called {swarm_peers:count} outside peers within an hour, each on a high port of its own."}
  - {subject: swarm, over: day, feature: swarm_peers, from: 15, kind: peer_to_peer, techniques: T1090.003,
     summary: "{host} called {swarm_peers:count} outside peers within a day, each on a high port of its own."}
  - {subject: domains, over: hour, feature: missing_domains, from: 4, kind: generated_domains, techniques: T1568.002,
     summary: "{host} looked up {missing_domains:count} domains that do not exist within an hour."}
  - {subject: domains, over: day, feature: missing_domains, from: 8, kind: generated_domains, techniques: T1568.002,
     summary: "{host} looked up {missing_domains:count} domains that do not exist within a day."}
  - {subject: subdomains, over: hour, feature: names, from: 12, kind: dns_tunnel, techniques: T1071.004,
     summary: "{host} looked up {names:count} different names under {domain} within an hour."}
  - {subject: subdomains, over: day, feature: names, from: 40, kind: dns_tunnel, techniques: T1048.003,
     summary: "{host} looked up {names:count} different names under {domain} within a day."}
  - {subject: logins, over: hour, feature: failed_logins, from: 4, kind: password_guessing, techniques: T1110,
     summary: "{failed_logins:count} logins between {host} and {peer} failed within an hour."}
  - {subject: logins, over: day, feature: accounts_tried, from: 3, kind: password_guessing, techniques: T1110.003,
     summary: "{accounts_tried:count} accounts were tried between {host} and {peer} within a day."}
  - {subject: login_success, feature: failures_before, from: 3, kind: login_after_guessing, techniques: T1078,
     summary: "A login between {host} and {peer} succeeded after {failures_before:count} failures in a row."}
  - {subject: web, over: hour, feature: refused_paths, from: 8, kind: web_scan, techniques: T1595.003,
     summary: "{refused_paths:count} pages were refused between {host} and {peer} within an hour."}
  - {subject: remote_control, feature: admin_actions, from: 1, kind: lateral_movement, techniques: T1021.002,
     summary: "{host} used the administrative shares or services of {peer}."}
  - {subject: alert, feature: new_for_host, from: 1, kind: rare_alert,
     summary: '{host} raised "{signature}", which is new for it.'}
  - {subject: alert, feature: alerts, from: 10, kind: alert_burst,
     summary: '{host} raised "{signature}" {alerts:count} times in a quarter hour or less.'}
  - {subject: new_alerts, feature: new_rules, from: 2, kind: many_new_alerts,
     summary: "{host} raised {new_rules:count} kinds of alert within an hour that it had not raised before."}

# Each source has an encoder of its own. Every other subject is traffic.
sources:
  alerts: [alert, new_alerts, logins, login_success]
  host: [host]

# The largest value that each feature can tell apart from larger ones. It is 1 for the rest: flags and shares.
most:
  2: [reply_ratio]
  15: [level]
  30: [deviation, slow_rise, new_rules, new_foothold_rules]
  250: [name_length, cpu_percent, remote_runs, admin_shares, programs_copied, admin_actions]
  1000: [pair_age_hours, watched_hours, host_unseen_hours, site_unseen_hours, sent_over_usual, burst_factor,
         accounts_tried, earlier_logins, failed_before, peer_hosts, port_hosts, rule_hosts, alone_among, strangers,
         active_hosts, breadth]
  100000: [calls, daily_calls, period_seconds, connections, connection_rate, packet_rate, peers, failed_peers,
           inside_peers, closed_ports, tcp_ports, swarm_peers, missing_domains, found_domains, names, failed_logins,
           failures_before, refused_paths, alerts]
  1000000: [span_seconds, longest_seconds]
  100000000: [packets, name_bytes, bytes_per_call]
  100000000000: [bytes_sent, daily_bytes_sent, bytes]

# What an attacker can shift by waiting, padding or slowing down, and still do the job.
pliable: [calls, daily_calls, period_seconds, interval_regularity, round_period, size_regularity, bytes_per_call,
          connections, connection_rate, packets, packet_rate, longest_seconds, bytes_sent, daily_bytes_sent, sent_share,
          peers, failed_peers, inside_peers, closed_ports, tcp_ports, swarm_peers, missing_domains, random_share, names,
          name_bytes, name_length, encoded_share, failed_logins, accounts_tried, refused_paths, refused_share, alerts]

# What more of must never look more, or less, like an attack. Training holds the networks to it, which keeps them sane
# where they have seen no examples.
rising: [interval_regularity, daily_calls, bare_address, wrong_protocol, port_oddness, unnamed, longest_seconds,
         connection_rate, packet_rate, daily_bytes_sent, failed_peers, inside_peers, closed_ports, tcp_ports, swarm_peers,
         missing_domains, random_share, names, name_bytes, encoded_share, text_record_share, accounts_tried,
         failures_before, refused_paths, remote_runs, programs_copied, level, burst_factor, new_rules,
         new_foothold_rules, about_malware, about_foothold, about_credential_theft, service_account, grasping_command]
falling: [peer_hosts, updater, browser_share, named, routine, earlier_logins, about_housekeeping, strangers]
