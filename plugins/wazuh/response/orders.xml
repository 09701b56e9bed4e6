<!-- For the ossec.conf of the machine on which hixdr runs. An order that has run out does nothing. -->
<localfile>
  <log_format>json</log_format>
  <location>/var/log/hixdr/orders.json</location>
  <only-future-events>no</only-future-events>
</localfile>
