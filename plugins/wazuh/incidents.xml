<!-- Collect the incidents that hixdr writes, also those written while Wazuh was stopped. -->
<localfile>
  <log_format>json</log_format>
  <location>/var/log/hixdr/wazuh.json</location>
  <only-future-events>no</only-future-events>
</localfile>
