# Which classes, groups and ATT&CK techniques of the public rule sets stand for which theme. Model-labelled.
malware:
  category: [trojan-activity, command-and-control, domain-c2, targeted-activity, coin-mining]
  groups: [malware, mobile_malware, worm, coinminer, virus, osx_attacks, windows_attacks]
  techniques: [T1486, T1014]
exploit:
  category: [web-application-attack, attempted-admin, attempted-user, successful-admin, successful-user,
             shellcode-detect, exploit-kit, misc-attack]
  groups: [exploit, web_specific_apps, activex, shellcode, attack, exploit_attempt, sql_injection, sqlinjection]
  techniques: [T1190, T1203, T1210, T1212]
probing:
  category: [attempted-recon, network-scan, successful-recon-limited, successful-recon-largescale]
  groups: [scan, recon, web_scan]
  techniques: [T1595, T1046, T1018, T1087, T1033, T1135, T1016, T1082, T1057, T1518, T1526]
privilege:
  groups: [sudo, su, adduser, account_changed, group_changed, win_group_changed]
  techniques: [T1548, T1134, T1136, T1098, T1068]
foothold:
  techniques: [T1053, T1055, T1059, T1070, T1105, T1505, T1543, T1546, T1547, T1562, T1569, T1218, T1574, T1036,
               T1027, T1140, T1047]
credential_theft:
  category: [credential-theft]
  techniques: [T1003, T1555, T1552, T1558, T1550, T1557]
failed_login:
  category: [unsuccessful-user]
  groups: [authentication_failed, authentication_failures, invalid_login, login_denied]
  techniques: [T1110]
housekeeping:
  category: [not-suspicious, protocol-command-decode, policy-violation, external-ip-check]
  groups: [games, chat, p2p, icmp_info, policy, sca, vulnerability-detector, dpkg, yum, freshclam, system_error,
           agent_flooding, low_diskspace, service_availability, oscap, it_compliance, hardware_monitoring, upgrade]
