# What soft rules can ask about, and how each feature reads in an explanation.
# A flag's text is its meaning when it is true.

subjects:
  calls:
    spans: [episode]
    features:
      calls: "it has called {value:count} times"
      daily_calls: "it makes {value:count} calls in a day or less"
      span_seconds: "the calls have gone on for {value:seconds}"
      period_seconds: "the calls come every {value:seconds}"
      interval_regularity: "the evenness of the calls is {value:.2f}, where chance gives 0.39 and a timer 1"
      round_period: "{value:share} of the gaps are five or more whole minutes, as in ordinary software"
      failed_share: &failed_share "{value:share} of the attempts got no service"
      size_regularity: "{value:share} of the calls are the same size as the one before"
      bytes_per_call: "a call carries {value:bytes}"
      port_reuse: "{value:share} of the calls keep their source port, as one idle session does"
      bare_address: "{value:share} of the requests ask for a bare address, not a name"
      updater: "{value:share} of the requests come from a package manager or updater"
      browser_share: "{value:share} of the requests follow a link from a page"
      to_proxy: "the peer is a proxy, and the sites behind it are judged one by one"
      through_proxy: "the calls go through a proxy"
  pair:
    spans: [window]
    features:
      connections: "{value:count} connections within a quarter hour"
      connection_rate: "{value:count} connections a second"
      packets: "the opening side sent {value:count} packets"
      packet_rate: "{value:count} packets a second"
      reply_ratio: "{value:.2g} packets came back for each one sent"
      failed_share: *failed_share
      failed_before: "{value:count} attempts to reach this peer have failed"
      longest_seconds: "one connection stayed open for {value:seconds}"
      bytes_sent: "the host sent {value:bytes}"
      sent_share: &sent_share "{value:share} of the bytes left the host"
      sent_over_usual: "that is {value:.1f} times the most it sent this peer before"
      doublings: "what it sends this peer has doubled {value:count} times in a row"
      wrong_protocol: "the port is a standard one, but the protocol on it is not the one that belongs there"
      pair_age_hours: &pair_age "the two have talked for {value:hours}"
  pair_history:
    spans: [episode]
    features:
      daily_bytes_sent: "the host sent {value:bytes} in a day or less"
      sent_share: *sent_share
      pair_age_hours: *pair_age
  sweep:
    spans: [hour, day]
    features:
      peers: "{value:count} machines were tried on one port"
      failed_peers: "{value:count} machines gave no service"
      inside_peers: "{value:count} protected machines were tried"
      failed_share: *failed_share
  ports:
    spans: [hour, day]
    features:
      closed_ports: "{value:count} ports of one machine gave no service"
      tcp_ports: "{value:count} closed TCP ports were tried"
  probes:
    spans: [hour]
    features:
      probes: "{value:count} outside addresses knocked and got no service"
  swarm:
    spans: [hour, day]
    features:
      swarm_peers: "{value:count} outside peers were called, each on a high port of its own"
  domains:
    spans: [hour, day]
    features:
      missing_domains: "{value:count} different domains were looked up that do not exist"
      found_domains: "{value:count} other domains were looked up"
      random_share: "{value:share} of the missing names do not look like words"
  subdomains:
    spans: [hour, day]
    features:
      names: "{value:count} different names were looked up under one domain"
      name_bytes: "the names carry {value:bytes}"
      name_length: "a name has {value:count} characters before the domain"
      encoded_share: "{value:share} of the names hold a long unbroken run of characters"
      text_record_share: "{value:share} of the lookups ask for record types that can carry data back"
  logins:
    spans: [hour, day]
    features:
      failed_logins: "{value:count} logins failed"
      failed_login_share: "{value:share} of the logins failed"
      accounts_tried: "{value:count} different accounts were tried"
  login_success:
    spans: [window]
    features:
      failures_before: "a login succeeded after {value:count} failures in a row"
      earlier_logins: "this peer had logged in {value:count} times before"
  web:
    spans: [hour, day]
    features:
      refused_paths: "{value:count} different pages were asked for and refused"
      refused_share: "{value:share} of the requests were refused"
  remote_control:
    spans: [hour]
    features:
      admin_actions: "{value:count} uses of the peer's administrative services"
      remote_runs: "{value:count} requests created or ran a service, task or process on the peer"
      admin_shares: "an administrative share was used {value:count} times"
      programs_copied: "a program file on an administrative share was opened {value:count} times"
      routine: "this host has administered that one on earlier days"
  alert:
    spans: [window]
    features:
      alerts: "the rule fired {value:count} times within a quarter hour"
      level: "the alert has level {value:count} of 15"
      grave: "the sensor rates the alert as grave"
      burst_factor: "that is {value:count} times its earlier peak on this host"
      new_for_host: "the rule is new for this host"
      new_for_site: "the rule is new for the site"
      host_unseen_hours: "this host had not raised it in the {value:hours} before"
      site_unseen_hours: "no host had raised it in the {value:hours} before"
      about_malware: "the rule is about malware"
      about_exploit: "the rule is about an attempt to exploit"
      about_probing: "the rule is about probing"
      about_privilege: "the rule is about gaining or using privilege"
      about_foothold: "the rule is about running code, persisting or hiding"
      about_credential_theft: "the rule is about stealing credentials"
      about_housekeeping: "the rule is about upkeep or a protocol fault"
      about_failed_login: "the rule is about failed logins, which are counted on their own"
      service_account: "the account belongs to a service, not a person"
      grasping_command: "the command opens a shell or reaches for passwords or keys"
  new_alerts:
    spans: [hour]
    features:
      new_rules: "{value:count} rules fired that are new for this host"
      new_foothold_rules: "{value:count} of them are about running code, persisting or hiding"
  host:
    spans: [window]
    features:
      bytes: "the host moved {value:bytes} in a quarter hour"
      packets: "the host moved {value:count} packets in a quarter hour"
      peers: "the host used or served {value:count} peers and ports in a quarter hour"
      failed_logins: "{value:count} logins failed in a quarter hour"
      alerts: "the host raised {value:count} alerts in a quarter hour"
      cpu_percent: "the host's processors were {value:count}% busy"
      deviation: "the host's totals lie {value:.1f} standard deviations above its baseline"
      monitor_alert: "the monitor says ALERT or BLOCK"
      monitor_block: "the monitor says BLOCK"
      slow_rise: "small excesses over the baseline have added up to {value:.1f}"

# Every subject has these too. They are those of the row's most telling record.
circumstances:
  outbound: "the host opened the connection"
  inbound: "the peer opened the connection"
  peer_outside: "the peer is outside the home networks"
  peer_inside: "the peer is inside the home networks"
  from_internet: "it comes from the Internet"
  tcp: "it runs over TCP"
  port_oddness: "ordinary clients seldom use this port"
  web_port: "it is a web port"
  cleartext_port: "the port's protocol is not encrypted"
  admin_port: "the port is for administering a machine"
  shell_port: "the port gives a shell or a desktop"
  mail_port: "the port is for delivering mail"
  timer_service: "this service runs on a timer by design"
  peer_hosts: "hosts here that use this peer or its neighbours: {value:count}"
  port_hosts: "hosts here that use this port: {value:count}"
  rule_hosts: "hosts here that raise this rule: {value:count}"
  alone_among: "no other of the site's {value:count} hosts had talked to this peer"
  unnamed: "no lookup or request gave this address a name"
  named: "the peer was reached by name"
  strangers: "outside addresses that reach this host in a quarter hour: up to {value:count}"
  serves: "the host is the server in {value:share} of its conversations"
  breadth: "the host has at most {value:count} conversations in a quarter hour"
  active_hosts: "hosts active at the site at once: up to {value:count}"
  off_hours: "the site is quieter than on average"
  watched_hours: "the logs had run for {value:hours}"
  relayed: "the host is a resolver, proxy or mail server, and carries this traffic for others"

# These are log-odds already, and every rule's result includes them.
models:
  autoencoder: "the autoencoder finds these records unlike ordinary traffic"
  monitor: "these records drive the host's totals above its baseline"
  bayes: "the Bayesian network weighs the clusters that the host's behaviour falls in"
  networks: "the networks weigh this in the light of the host's other doings"
  kept: "a sign of this kind stays on record, in case more befalls the host"
  held: "the Internet sends this host such things all day, or the logs are too short to tell"

# How the commoner flags read when they are false.
denials:
  outbound: "the host did not open the connection"
  inbound: "the peer did not open the connection"
  peer_outside: "the peer is not outside the home networks"
  peer_inside: "the peer is not inside the home networks"
  from_internet: "it does not come from the Internet"
  tcp: "it does not run over TCP"
  port_oddness: "ordinary clients use this port"
  web_port: "it is not a web port"
  cleartext_port: "the port is not one for an unencrypted protocol"
  admin_port: "the port is not for administering a machine"
  timer_service: "this service does not run on a timer by design"
  unnamed: "a lookup or request gave this address a name"
  named: "the peer was not reached by name"
  off_hours: "the site is as busy as usual"
  routine: "this host has not administered that one on earlier days"
  new_for_host: "the host has raised this rule before"
  new_for_site: "the site has seen this rule before"
  about_housekeeping: "the rule is not about upkeep"
