# How people word their own rules, by theme and ATT&CK technique. Model-labelled, from general knowledge.
# The public sets say little about hosts and almost nothing about harmless custom rules; these fill the gap.
# Phrases are parted by ";". "(a|b)" stands for either.

- themes: [credential_theft]
  technique: T1003
  phrases: >-
    mimikatz; (mimikatz|pypykatz|secretsdump|pwdump|gsecdump|fgdump|nanodump|safetykatz|mimipenguin|dumpert|wce) (execution|was run|command line|tool|binary|usage|in memory);
    (sekurlsa logonpasswords|lsadump sam|invoke-mimikatz); (lsass|lsass.exe|lsass process) (memory dump|dumped|memory read|access|minidump|handle opened);
    (procdump|comsvcs minidump|task manager dump) (of|against) lsass; (credential|password|password hash|ntlm hash|hash) (dump|dumping|dumper|extraction|theft|harvesting);
    (credentials|passwords|hashes|secrets) (dumped|stolen|extracted|harvested|read from memory); (sam|security) (hive|database) (saved|exported|copied|dumped);
    (ntds.dit|active directory database) (copied|extracted|accessed|stolen); ntdsutil snapshot of the directory; (dcsync|directory replication) (attack|by a non domain controller);
    (/etc/shadow|shadow password file) (read|copied|opened|accessed); lsa secrets retrieved; cached domain credentials read; wdigest cleartext credentials enabled
- themes: [credential_theft]
  technique: T1558
  phrases: >-
    (kerberoasting|kerberoast|as-rep roasting|asreproast|rubeus|kekeo); (golden|silver|forged kerberos) ticket (attack|use|created);
    kerberos tickets (exported|stolen|dumped); many service tickets requested with rc4 encryption
- themes: [credential_theft]
  technique: T1550
  phrases: (pass the hash|pass the ticket|overpass the hash) (attack|logon|attempt); stolen (session cookie|access token) (used|replayed)
- themes: [credential_theft]
  technique: T1555
  phrases: >-
    (lazagne|sharpchrome|sharpdpapi|keethief); (browser|chrome|firefox|saved|stored) (passwords|credentials|login data|cookies) (stolen|read|copied|dumped|theft);
    (keychain|credential manager|password vault|keepass database|dpapi master key) (dumped|exported|theft|read by unknown process)
- themes: [credential_theft]
  technique: T1552
  phrases: >-
    (ssh private key|aws credentials file|cloud access keys|api keys|service account token) (stolen|read by another user|copied|harvested);
    (search|grep|findstr) for passwords in (files|registry|shell history); group policy preferences cpassword read
- themes: [credential_theft]
  technique: T1557
  phrases: (llmnr|nbt-ns|netbios|wpad) (poisoning|spoofing); (responder|inveigh|ntlmrelayx) (tool|capturing hashes); (ntlm|smb) relay attack
- themes: [credential_theft]
  technique: T1056
  phrases: (keylogger|keylogging|keystroke capture|keystroke logger); fake password prompt
- themes: [credential_theft]
  technique: T1566
  phrases: (credential phishing|phishing login page|password entered on phishing site|credentials posted to fake login portal)

- themes: [malware]
  phrases: >-
    (malware|trojan|virus|worm|spyware|backdoor|botnet|rat|infostealer|dropper|malicious file|malicious binary) (infection|found|detected|quarantined|sample|activity|download);
    (antivirus|defender|clamav|edr|yara|virustotal|sandbox) (found a threat|matched malware|flagged a malicious file|reports an infected file);
    (emotet|trickbot|qakbot|icedid|dridex|redline|agent tesla|asyncrat|remcos|formbook|lumma|gootloader|plugx|zeus); (machine|computer|file|attachment) is infected; known bad file hash
- themes: [malware]
  technique: T1071
  phrases: >-
    (c2|cnc|command and control|botnet|implant) (beacon|traffic|callback|channel|check-in|server contacted|domain lookup);
    (cobalt strike|sliver|meterpreter|empire|havoc|brute ratel|mythic) (beacon|implant|stager|agent|session); malware (calls|phones) home
- themes: [malware]
  technique: T1486
  phrases: >-
    ransomware; (ransomware|lockbit|conti|ryuk|wannacry|blackcat|akira|revil) (activity|encryption|file extension|behaviour); ransom note (created|dropped|written);
    mass (file encryption|renaming to an encrypted extension)
- themes: [malware]
  technique: T1496
  phrases: (cryptominer|coin miner|xmrig|cryptojacking|monero miner|crypto mining) (process|running|traffic); connection to a mining pool
- themes: [malware, foothold]
  technique: T1014
  phrases: (rootkit|bootkit|kernel rootkit) (found|installed|loaded); hidden (process|kernel module); trojaned system binary

- themes: [exploit]
  technique: T1190
  phrases: >-
    (sql injection|sqli|cross-site scripting|xss|command injection|path traversal|directory traversal|file inclusion|lfi|rfi|ssrf|xxe|template injection|ldap injection|unsafe deserialization) (attempt|attack|payload|in request);
    (remote code execution|rce|authentication bypass|arbitrary file upload) (attempt|exploit); (log4shell|log4j jndi|shellshock|proxyshell|proxylogon|spring4shell|struts ognl|heartbleed) (exploit|attempt|payload);
    (exploit|exploitation) (attempt|of a vulnerability|of cve|against the application); attempt to exploit (cve|a known flaw|the gateway); (waf|firewall) blocked a web attack
- themes: [exploit]
  technique: T1210
  phrases: (eternalblue|ms17-010|bluekeep|zerologon|printnightmare|smbghost) (exploit|attempt|attack)
- themes: [exploit]
  technique: T1203
  phrases: (buffer overflow|stack overflow|heap spray|use after free|format string|stack smashing) (attempt|attack|exploit); (shellcode|nop sled|rop chain) (in payload|in document)
- themes: [exploit, privilege]
  technique: T1068
  phrases: (dirty cow|dirty pipe|pwnkit|juicy potato|printspoofer|kernel|local root) exploit; local privilege escalation exploit

- themes: [probing]
  technique: T1046
  phrases: >-
    (port|syn|udp|tcp|xmas|service|network|subnet) (scan|scanning|sweep|probe); (nmap|masscan|zmap|rustscan|angry ip scanner|portscan); many (closed ports|ports) (probed|tried) by one source;
    (banner grabbing|os fingerprinting); someone is (scanning|probing) (our network|the firewall)
- themes: [probing]
  technique: T1595
  phrases: >-
    (nikto|nessus|openvas|acunetix|nuclei|gobuster|dirbuster|dirb|ffuf|wfuzz|wpscan|burp|zgrab|shodan) (scan|scanner|user agent); (vulnerability|web) (scanner|scanning|probing) from outside;
    (directory|url|subdomain|path) (enumeration|fuzzing|brute forcing); (reconnaissance|recon) (activity|attempt); probe for (.git|.env|phpmyadmin|admin pages); many 404 errors from one source; dns zone transfer attempt
- themes: [probing]
  technique: T1018
  phrases: (ping|icmp|arp) (sweep|scan); (host|remote system) discovery; nltest domain controller listing
- themes: [probing]
  technique: T1087
  phrases: >-
    (bloodhound|sharphound|adfind|powerview|enum4linux|ldapdomaindump); (user|account|domain|ldap|active directory|group|smb share|snmp) (enumeration|discovery|reconnaissance); net user listing of domain accounts
- themes: [probing]
  technique: T1082
  phrases: (whoami|systeminfo|uname|linpeas|winpeas|seatbelt) (discovery command|reconnaissance|enumeration script); system information discovery

- themes: [privilege]
  technique: T1548
  phrases: >-
    (sudo|su|pkexec|doas|runas) (to root|to administrator|command|used|session); (privilege escalation|elevation of privilege|privesc|uac bypass); (user|account|process) (became|switched to|escalated to|gained|elevated to) (root|system|administrator|superuser);
    (setuid|suid) (bit set|binary created); sudoers (file changed|entry added|edited); root shell opened
- themes: [privilege]
  technique: T1098
  phrases: >-
    (user|account|member) (added to|joined|put in|promoted to) (domain admins|administrators|the sudo group|wheel|a privileged group|enterprise admins);
    (admin|administrator|root|owner|global admin|superuser) (rights|role|privileges|permissions|access) (granted|assigned|given); iam admin policy attached
- themes: [privilege]
  technique: T1136
  phrases: new (local|domain|admin|administrator|root|privileged) (account|user) (created|added); (useradd|adduser|net user add); account with uid 0 created
- themes: [privilege]
  technique: T1134
  phrases: (access token|token) (impersonation|manipulation); (sedebugprivilege|seimpersonateprivilege) enabled; getsystem through a named pipe
- themes: [privilege]
  technique: T1611
  phrases: (container|docker|pod) (escape|breakout); privileged container started

- themes: [foothold]
  technique: T1059
  phrases: >-
    (reverse|bind|interactive) shell (opened|spawned|started|via netcat|via bash|via python); (encoded|obfuscated|hidden|suspicious|malicious) (powershell|script|command line|vbscript|macro);
    (word|excel|outlook|office|web server|apache|nginx|iis|java|sql server) (spawned|launched|started) (cmd.exe|powershell|a shell|bash|wscript); powershell (download cradle|invoke-expression|execution policy bypass);
    (curl|wget) piped to (sh|bash); (netcat|ncat|socat) listener; (binary|program|script) executed from (/tmp|/dev/shm|a temp folder); xp_cmdshell used
- themes: [foothold]
  technique: T1505
  phrases: (webshell|web shell|china chopper|php backdoor|aspx shell|jsp shell) (uploaded|dropped|command|accessed|written); script dropped in the web root
- themes: [foothold]
  technique: T1053
  phrases: (new|suspicious|hidden|unknown) (scheduled task|cron job|crontab entry|at job) (created|added|registered); (schtasks create|crontab modified|cron persistence)
- themes: [foothold]
  technique: T1543
  phrases: (new|suspicious|unknown|malicious) (windows service|systemd unit|launch daemon|launch agent) (installed|created); service created for persistence
- themes: [foothold]
  technique: T1547
  phrases: (registry run key|runonce key|autorun entry|startup folder|winlogon shell|autostart entry) (added|modified|persistence|written); persistence (mechanism|established|attempt)
- themes: [foothold]
  technique: T1546
  phrases: (wmi event subscription|sticky keys backdoor|image file execution options debugger|com hijack|bashrc backdoor)
- themes: [foothold]
  technique: T1098
  phrases: (ssh key|public key) (added|appended) to authorized_keys; authorized_keys (modified|changed)
- themes: [foothold]
  technique: T1055
  phrases: (process|dll|code|shellcode|thread|reflective|ptrace) injection; process hollowing; remote thread created in another process
- themes: [foothold]
  technique: T1574
  phrases: dll (sideloading|hijacking|search order hijack); (ld_preload|ld.so.preload) (set|modified)
- themes: [foothold]
  technique: T1070
  phrases: (event log|security log|audit log|audit trail|bash history|shell history|wtmp) (cleared|wiped|erased|deleted|tampered with); (timestomping|wevtutil clear|covering tracks)
- themes: [foothold]
  technique: T1562
  phrases: (antivirus|defender|edr|real-time protection|firewall|auditd|sysmon|selinux|audit logging|cloudtrail) (disabled|turned off|killed|tampered with); (amsi|etw) bypass; defender exclusion added
- themes: [foothold]
  technique: T1105
  phrases: (certutil|bitsadmin) (download|fetched a payload); (payload|attack tool|second stage) (downloaded|dropped)
- themes: [foothold]
  technique: T1218
  phrases: (mshta|regsvr32|rundll32|installutil|cmstp|lolbin) (abuse|ran remote code|suspicious execution)
- themes: [foothold]
  technique: T1569
  phrases: (psexec|paexec|smbexec|wmiexec|impacket|crackmapexec) (remote execution|service|lateral movement)
- themes: [foothold]
  technique: T1490
  phrases: (shadow copies|recovery catalog) deleted with (vssadmin|wmic|wbadmin); vssadmin delete shadows; boot recovery disabled with bcdedit

- themes: [failed_login]
  phrases: >-
    (failed|unsuccessful|invalid|rejected|denied|bad) (login|logon|sign-in|authentication|password|credentials); (ssh|vpn|rdp|ftp|portal|webmail|database|admin|root) (login|logon|authentication|sign-in) (failed|failure|denied|refused|error);
    (wrong|incorrect) (password|pin|passcode|one-time code|username); user could not (log in|sign in|authenticate); (mfa|2fa|otp) (failed|denied|rejected); login with (unknown|nonexistent|disabled) user; account (locked out|lockout)
- themes: [failed_login]
  technique: T1110
  phrases: >-
    (ssh|rdp|vpn|login|password|ftp) (brute force|bruteforce|brute forcing|guessing); (password spraying|password spray|credential stuffing|dictionary attack|hydra attack);
    (multiple|many|repeated|too many) (failed logins|authentication failures|wrong passwords|failed sign-ins)

# Threats of no theme.
- themes: []
  technique: T1498
  phrases: (syn|udp|icmp|http) flood; (ddos|denial of service|amplification) attack
- themes: []
  technique: T1048
  phrases: data exfiltration (over dns|over ftp|attempt); sensitive data sent outside
- themes: []
  technique: T1572
  phrases: (dns|icmp|ssh|ngrok|chisel) (tunnel|tunneling)
# Worth a record, and neither a threat nor upkeep.
- themes: []
  phrases: >-
    (user|employee|customer|vpn user|operator) (logged in|signed in|logged out|authenticated|connected|disconnected); (login|logon|authentication|sign-in) (succeeded|successful|success|accepted|ok);
    (file|folder|document|record) (added|modified|deleted|opened|renamed|uploaded|downloaded|shared); (connection|packet|request) (allowed|dropped|denied|blocked|accepted); (new|outbound|inbound) connection; (custom|test|local) (rule|alert|event); password (changed|reset) by its owner

- themes: [housekeeping]
  phrases: >-
    (backup|nightly backup|snapshot|restore|replication|sync|export|import|migration|batch job|job|task|report|build|pipeline|deployment|release|upgrade|update|patching|cleanup|log rotation|indexing|maintenance|health check|scheduled task|cron job|script|download|upload|transfer) (completed|succeeded|started|failed|done|skipped|timed out|is late|ran|aborted|ended with errors|was executed);
    (antivirus|malware|virus|compliance|inventory|integrity) scan (completed|started|scheduled|ended with no findings|clean); (antivirus|virus|malware|ids) (signatures|definitions|database) (updated|out of date|update failed); no (threats|malware|virus) found
- themes: [housekeeping]
  phrases: >-
    (disk|disk space|volume|partition|root filesystem|storage|memory|swap|cpu|load|queue|mailbox|inode|connection pool|bandwidth|quota|heap) (usage high|is low|above threshold|exhausted|at 90 percent|running out|back to normal|limit reached|is full|warning);
    (fan|power supply|battery|ups|raid array|drive|sensor|printer|toner|temperature|camera|tape|door|scanner|cooling) (failure|warning|degraded|low|too high|offline|replaced|ok|needs attention|error)
- themes: [housekeeping]
  phrases: >-
    (service|server|application|daemon|container|pod|database|agent|node|cluster|virtual machine|website|worker|system|nginx|mysql|web server) (started|stopped|restarted|rebooted|is down|is up|unreachable|not responding|crashed|recovered|healthy|slow|shut down|reloaded);
    (link|interface|switch port|vpn tunnel|bgp session|uplink|access point|wifi|gateway|dns server) (up|down|flapping|restored|latency high|packet loss); heartbeat (missed|received); (ntp|clock|time) (drift|synchronized|out of sync); dhcp lease (granted|renewed|expired)
- themes: [housekeeping]
  phrases: >-
    (certificate|license|subscription|password|domain name|warranty|token|api key) (expires soon|will expire|has expired|renewed|rotated); (package|software|patch|firmware|driver|kernel|windows update|new version) (installed|upgraded|removed|available|pending);
    (configuration|settings|cache|schema) (reloaded|saved|applied|refreshed|invalid); cache (cleared|flushed); (temporary files|old logs|old backups) (purged|removed|archived); reboot required; (slow query|deadlock|out of memory|unhandled exception|syntax error|http 500 error|request timeout);
    (order|invoice|payment|ticket|email|message|print job|meeting|shipment|newsletter) (created|sent|received|processed|queued|bounced|cancelled|failed); (usb device|monitor|keyboard|laptop) (plugged in|removed); (debug|informational|status|keepalive) message
- themes: [housekeeping]
  phrases: >-
    (dropbox|spotify|netflix|youtube|facebook|steam|bittorrent|zoom|skype|tiktok|streaming|gaming|social media|personal webmail) (usage|traffic|client|in use); policy (violation|check passed|check failed|reminder); (cis|compliance|hardening|baseline) (check failed|check passed|score low|audit);
    (outdated|unsupported|end of life) (software|browser|tls version|operating system); package (is affected by|needs a patch for) cve; (apt|yum|package manager|updater) (user agent|traffic);
    (suricata stream|suricata tcp|suricata udp|suricata ipv4|suricata http|suricata tls|suricata dns|suricata smtp|suricata applayer|tcp|protocol) (invalid checksum|bad checksum|invalid ack|packet out of window|retransmission|invalid header|invalid record|malformed data|truncated packet|wrong direction|unexpected reset|parser error|mismatch|handshake error)
