# General knowledge about networks and alerts. Nothing here exempts traffic: rules only weigh it.

ports:
  web: [80, 443]
  # Where ordinary clients go: names and time, mail, push and chat, VPNs, calls, SSH, Windows' update peers.
  usual: [22, 25, 53, 110, 123, 143, 465, 500, 587, 853, 993, 995, 1194, 1883, 3478, 3479, 3480, 3481, 4500,
          5060, 5061, 5222, 5223, 5228, 7680, 8883, 19302, 51820]
  alternate_web: [3128, 8000, 8080, 8443]
  # UDP services that run on a timer by design: DNS, DHCP, NTP, NetBIOS, SNMP, IKE, syslog, SSDP, STUN, Teredo.
  timers: [53, 67, 68, 123, 137, 138, 161, 500, 514, 546, 547, 1900, 3478, 3544, 4500, 5351]
  # Remote control of another machine.
  admin: [22, 23, 135, 139, 445, 2323, 3389, 5555, 5900, 5985, 5986]
  shell: [22, 23, 3389, 5900, 5985, 5986]
  cleartext: [21, 23, 80, 8000, 8080]
  mail: [25]
  # Every sensor recognises the protocol that belongs on these.
  recognised: [22, 53, 80, 443]

# The ICMP messages that ask for a reply, in IPv4 and IPv6. All others answer something, or find neighbours.
icmp_requests: [8, 13, 15, 17, 128]

# Name endings that no public registry sells.
local_suffixes: [arpa, corp, home, internal, intranet, invalid, lan, local, localdomain, localhost, private]
# Second levels under which country registries sell names, as in co.uk.
registry_levels: [ac, co, com, edu, go, gob, gov, mil, ne, net, or, org]

updater_agents: '(?i)apt-http|libdnf|\byum\b|pacman|zypp|windows-update|delivery-optimization|cryptoapi|softwareupdate|freshclam|clamav'
service_accounts: '(?i)^(www-data|apache2?|httpd|nginx|http|wwwrun|tomcat\d*|nobody|daemon|mysql|postgres|redis|iis apppool.*|iusr)$'
# Commands that open a shell or reach for passwords and keys.
grasping_commands: '(?i)/etc/(shadow|sudoers)|authorized_keys|(^|/)(ba|da|z)?sh( -i|$)|\b(nc|ncat|socat|useradd|adduser)\b'

# Windows operations that run code on another machine, and the shares that only administrators may open.
remote_execution: '(?i)^(CreateService|StartService|ChangeServiceConfig|SchRpcRegisterTask|SchRpcRun|NetrJobAdd|JobAdd|ExecMethod)'
admin_shares: '(?i)(^|\\)(admin|[a-z])\$$'
program_files: '(?i)\.(exe|dll|ps1|bat|cmd|vbs|scr|hta|msi)$'

# What an alert is about, matched against its class or groups and its ATT&CK techniques. Its description is read too.
themes:
  malware: '(?i)trojan|command and control|exploit kit|crypto currency mining|rootkit|credential theft|malware|ransomware'
  exploit: '(?i)web application attack|privilege gain|executable code|exploit|sql_injection|(^|,)attack(,|$)|T1190'
  probing: '(?i)recon|web_scan|network scan|information leak|T1595|T1046'
  privilege: '(?i)(^|,)(sudo|su|adduser|account_changed|group_changed)(,|$)|T1548|T1134|T1136|T1098'
  foothold: 'T1003|T1053|T1055|T1059|T1070|T1105|T1505|T1543|T1546|T1547|T1562|T1569'
  credential_theft: '(?i)credential theft|T1003|T1552|T1555|T1558'
  housekeeping: '(?i)(^|,)(sca|vulnerability-detector|dpkg|yum|freshclam|system_error|agent_flooding)(,|$)|not suspicious|protocol command decode'
