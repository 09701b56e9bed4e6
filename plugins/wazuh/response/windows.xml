<!-- For the manager's ossec.conf. It gives Wazuh's stock netsh command the name netsh3600 in the API.
     No event matches rule 109599, so only hixdr starts it. -->
<active-response>
  <command>netsh</command>
  <location>local</location>
  <rules_id>109599</rules_id>
  <timeout>3600</timeout>
</active-response>
