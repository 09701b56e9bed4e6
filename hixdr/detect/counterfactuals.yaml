# What might have been otherwise. The mildest change that would make a finding low is the one that is told.

# Each is tried at these fractions, as "With a third of the calls".
fractions: {half: 2, a third: 3, a fifth: 5, a tenth: 10, a thirtieth: 30, a hundredth: 100}
amounts:
  the calls: [calls, daily_calls]
  the connections: [connections, connection_rate]
  the packets: [packets, packet_rate]
  the bytes sent: [bytes_sent, daily_bytes_sent, sent_over_usual]
  the connection's length: [longest_seconds]
  the addresses: [peers, failed_peers, inside_peers, swarm_peers, probes]
  the ports: [closed_ports, tcp_ports]
  the missing domains: [missing_domains]
  the names: [names, name_bytes]
  the failed logins: [failed_logins, failures_before, accounts_tried]
  the refused pages: [refused_paths]
  the alerts: [alerts, burst_factor]
  the new kinds of alert: [new_rules, new_foothold_rules]

# Tried next, in this order. One applies only where its first feature is known and has another value.
changes:
  On a port that ordinary clients use: {port_oddness: 0}
  If ten hosts here used this peer: {peer_hosts: 10, alone_among: null}
  If the host had administered that one on earlier days: {routine: 1}
  If this peer had logged in before: {earlier_logins: 5}
  If the host had raised this alert before:
    {new_for_host: 0, new_for_site: 0, host_unseen_hours: null, site_unseen_hours: null}
