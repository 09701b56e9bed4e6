# Made-up sensor rules for the simulator, by what they tell of. Model-labelled, from general knowledge.
# Each is [sensor, level, groups or class, technique, description]. Levels vary by site, and a user's own rule often
# lacks groups and technique.

routine:
  - [wazuh, 3, "pam,syslog,authentication_success", T1078, Login session opened]
  - [wazuh, 3, "pam,syslog", null, Login session closed]
  - [wazuh, 3, "windows,authentication_success", T1078, User logged on to Windows]
  - [wazuh, 3, "dovecot,authentication_success", null, Mailbox login succeeded]
  - [wazuh, 3, "clamd,freshclam,virus", null, Antivirus signatures updated]
  - [wazuh, 4, "firewall,firewall_drop", null, Firewall dropped a packet]
  - [wazuh, 5, "windows,system_error", null, Windows logged an application error]
  - [wazuh, 7, "ossec", null, The list of listening ports changed]
  - [wazuh, 7, "ossec,rootcheck", null, Host check found an anomaly]
  - [wazuh, 6, "ids", null, Intrusion sensor event]
  - [wazuh, 5, "syscheck,registry", T1112, Registry value changed]
  - [wazuh, 4, "sysmon", T1059, Command prompt started by a program]
  - [suricata, 3, Generic Protocol Command Decode, null, TCP stream packet with an invalid acknowledgement]
  - [suricata, 3, Not Suspicious Traffic, null, Package manager user agent outbound]
  - [suricata, 3, Misc activity, null, Lookup of a file sharing domain]
  - [suricata, 7, Potentially Bad Traffic, null, DNS query for an uncommon top level domain]
  - [suricata, 7, Potential Corporate Privacy Violation, null, Chat client in use]
upkeep:
  - [wazuh, 7, "syslog,dpkg,config_changed", null, New package installed]
  - [wazuh, 7, "ossec,syscheck", T1565, File checksum changed]
  - [wazuh, 5, "ossec,syscheck", null, File added to the system]
  - [wazuh, 7, "ossec,syscheck", T1070, File deleted]
  - [wazuh, 3, "windows,policy_changed", null, Service start type changed]
  - [wazuh, 5, "windows,windows_system", T1543, New Windows service created]
  - [wazuh, 3, "ossec", null, Agent started]
  - [wazuh, 7, sca, null, Benchmark check failed]
  - [wazuh, 10, vulnerability-detector, null, A known vulnerability affects a package]
  - [wazuh, 9, "windows,system_error", null, Application crashed]
  - [wazuh, 9, "wazuh,agent_flooding", null, Agent event queue is full]
  - [wazuh, 8, "syslog,errors", null, Disk space is low]
  - [suricata, 7, Potential Corporate Privacy Violation, null, Windows program downloaded over HTTP]
# Administrators and intruders both set these off.
doubtful:
  - [wazuh, 6, sysmon, T1059, PowerShell ran a script from a temporary folder]
  - [wazuh, 5, "windows,windows_security", T1053, Scheduled task created]
  - [wazuh, 6, sysmon, T1547, Program added to the run key]
  - [wazuh, 6, sysmon, T1105, Executable written to a user's folder]
  - [wazuh, 7, "audit", T1053, Crontab changed]
  - [wazuh, 5, sysmon, T1033, Account discovery command was run]
  - [wazuh, 8, "syslog,adduser", T1136, New user added]
sudo:
  - [wazuh, 3, "syslog,sudo", T1548.003, Command run as root through sudo]
  - [wazuh, 4, "syslog,sudo", T1548.003, First use of sudo by this user]
  - [wazuh, 3, "syslog,su", null, User switched to another account]
failed_login:
  - [wazuh, 5, "syslog,sshd,authentication_failed", T1110, SSH password rejected]
  - [wazuh, 5, "windows,authentication_failed", T1110, Windows logon failed]
  - [wazuh, 5, "dovecot,authentication_failed", null, Mailbox login failed]
good_login:
  - [wazuh, 3, "syslog,sshd,authentication_success", T1078, SSH login accepted]
many_failed_logins:
  - [wazuh, 10, "syslog,authentication_failures", T1110, Many failed logins in a short time]
refused_page:
  - [wazuh, 5, "web,accesslog,attack", null, Web server refused a request]
probing:
  - [wazuh, 6, "syslog,sshd,recon", T1046, SSH client left before identifying itself]
  - [wazuh, 10, "web,accesslog,web_scan,recon", T1595, Many refused web requests from one address]
  - [wazuh, 5, "apache,access_denied", null, Forbidden folder requested]
  - [suricata, 7, Attempted Information Leak, null, Port scanner detected]
  - [suricata, 7, Detection of a Network Scan, null, Unusual number of connection attempts]
  - [suricata, 7, Misc Attack, null, Traffic from a listed scanning address]
exploit:
  - [wazuh, 6, "web,accesslog,attack", T1190, Directory traversal attempt]
  - [wazuh, 7, "web,accesslog,attack,sql_injection", T1190, SQL injection attempt]
  - [wazuh, 10, "web,accesslog,attack", T1190, Many web attacks from one address]
  - [suricata, 11, Web Application Attack, null, Command injection in a request]
  - [suricata, 11, Attempted Administrator Privilege Gain, null, Remote code execution attempt]
intrusion:
  - [wazuh, 9, sysmon, T1059, PowerShell started with an encoded command]
  - [wazuh, 10, sysmon, T1055, Code injected into another process]
  - [wazuh, 9, windows, T1070, Security event log cleared]
  - [wazuh, 9, windows, T1562, Antivirus protection disabled]
  - [wazuh, 10, "web,syscheck", T1505, Web shell written to the web root]
  - [wazuh, 8, sysmon, T1569, Service started from a temporary folder]
  - [wazuh, 10, sysmon, T1204, Office program started a shell]
  - [wazuh, 11, "rootcheck,rootkit", T1014, Hidden process found]
theft:
  - [wazuh, 10, sysmon, T1003, Memory of the LSASS process was dumped]
  - [wazuh, 9, windows, T1003, Password hashes exported from the registry]
  - [wazuh, 8, windows, T1558, Kerberos tickets stolen]
  - [wazuh, 7, audit, T1555, Saved browser passwords were stolen]
malware:
  - [suricata, 11, A Network Trojan was detected, null, Trojan check-in]
  - [suricata, 9, Malware Command and Control Activity Detected, null, Backdoor command channel]
  - [suricata, 7, Crypto Currency Mining Activity Detected, null, Coin miner login]
