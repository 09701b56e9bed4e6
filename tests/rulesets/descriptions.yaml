# Descriptions as Wazuh, Sigma, Suricata and Zeek users might word them, by their main theme. Model-labelled.
# No model is trained on this file.
credential_theft:
  - Mimikatz seen on host
  - "Sysmon - process C:\\Users\\bob\\m.exe opened LSASS with read access, possible credential dump"
  - Dumping Of SAM Hive Via Reg.EXE
  - Suspicious Kerberoasting Activity Against Service Accounts
  - LOCAL Possible DCSync replication request from a workstation
  - Unknown program reads Chrome saved passwords
  - HackTool - Rubeus Execution
  - NTDS.dit Copied From A Shadow Volume
  - Someone copied /etc/shadow to a temp directory
  - Password stealer uploads browser credentials
malware:
  - Cobalt Strike beacon to an outside server
  - "ClamAV: infected file in /home/ann/Downloads"
  - LOCAL Trojan check-in over HTTP
  - Ransomware Note Written To Many Folders
  - TeamCymruMalwareHashRegistry::Match
  - Workstation contacts a known botnet controller
  - Windows Defender found malware on FIN-PC-07
  - XMRig Miner Started By Web Server Account
  - Remote access trojan keepalive
  - Emotet loader fetched from a hacked site
exploit:
  - HTTP::SQL_Injection_Attacker
  - Heartbleed::SSL_Heartbeat_Attack
  - Log4j JNDI lookup in a request header
  - LOCAL attempt to exploit CVE-2024-3400 on the VPN gateway
  - Path traversal against the billing application
  - Potential Remote Code Execution Via Crafted Upload
  - Overlong FTP command, likely buffer overflow
  - "nginx: cross site scripting in query string"
  - EternalBlue SMB exploit against a file server
  - Deserialization attack on the Java backend
probing:
  - Scan::Port_Scan
  - Scan::Address_Scan
  - Nmap probing our DMZ
  - Active Directory Enumeration With SharpHound
  - Web vulnerability scanner hits the shop
  - One client requests hundreds of missing pages, likely directory fuzzing
  - LOCAL ping sweep of the server network
  - Domain Trust Discovery Via Nltest
  - SNMP walk from an unknown machine, reconnaissance
  - Horizontal scan on port 445
privilege:
  - User ann ran sudo to become root
  - Account added to Domain Admins
  - UAC Bypass Using Fodhelper
  - New local administrator account on a server
  - SUID bit placed on a shell binary
  - Privilege escalation through a vulnerable driver
  - "AWS IAM: administrator policy given to a user"
  - Sudoers file was modified
  - First time this user switched to root
  - Token Impersonation To Gain SYSTEM
foothold:
  - Reverse shell from the web server
  - Encoded PowerShell Command Launched By Word
  - Scheduled Task Created From A Temp Folder
  - Webshell written under /var/www
  - The security event log was cleared
  - Run Key Persistence In The Registry
  - Windows Defender real-time protection was switched off
  - New key in root's authorized_keys
  - File Download Via Certutil
  - Process Injection Into Explorer.EXE
failed_login:
  - SSH::Password_Guessing
  - FTP::Bruteforcing
  - "sshd: user gave a wrong password"
  - Too many failed VPN sign-ins for one account
  - "Keycloak: login error, invalid user credentials"
  - Password Spraying Against Entra ID
  - Mail client could not authenticate
  - Account locked after repeated bad logons
  - "Grafana: unsuccessful login"
  - Brute force on the RDP gateway
housekeeping:
  - CaptureLoss::Too_Much_Loss
  - PacketFilter::Dropped_Packets
  - SSL::Certificate_Expires_Soon
  - Nightly backup finished without errors
  - Disk on db01 is 91% full
  - "ClamAV: signature database was refreshed"
  - New apt package installed
  - SURICATA STREAM excessive retransmissions
  - The UPS is running on battery
  - Agent restarted after an upgrade
  - Weekly virus scan finished, nothing found
  - Printer is out of paper
# Neither a threat nor upkeep, or meaningless: no threat may be read into these.
harmless:
  - "sshd: user logged in with a key"
  - "Dovecot: IMAP session opened"
  - VPN user connected from home
  - Document shared with a colleague
  - My test rule
  - Badge reader accepted a card
  - Rule 100234
  - qzx vbnm wrtp
  - Резервное копирование завершено
  - ""
