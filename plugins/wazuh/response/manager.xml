<!-- For the manager's ossec.conf. The script runs on the machine that sent the order, and on no other. -->
<command>
  <name>hixdr-respond</name>
  <executable>hixdr-respond</executable>
  <timeout_allowed>yes</timeout_allowed>
</command>
<command>
  <name>hixdr-respond-untimed</name>
  <executable>hixdr-respond</executable>
  <timeout_allowed>no</timeout_allowed>
</command>
<!-- Each order has its own end. This timer, as long as the longest block, only backs it up. -->
<active-response>
  <command>hixdr-respond</command>
  <location>local</location>
  <rules_id>109501</rules_id>
  <timeout>86400</timeout>
</active-response>
<!-- Bans, and the orders that lift. -->
<active-response>
  <command>hixdr-respond-untimed</command>
  <location>local</location>
  <rules_id>109500</rules_id>
</active-response>
