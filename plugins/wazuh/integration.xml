<!-- Hand every alert to hixdr. Not needed where hixdr follows alerts.json. -->
<integration>
  <name>custom-hixdr</name>
  <hook_url>/var/spool/hixdr-wazuh</hook_url>
  <alert_format>json</alert_format>
</integration>
