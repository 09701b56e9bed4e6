<!-- Hands hixdr's orders to the script hixdr-respond. Ids 109500 to 109599. It loads after hixdr_rules.xml.
     Only lines from the order file count: anybody can write the same text into another log. -->
<group name="hixdr,hixdr_order,">
  <rule id="109500" level="3">
    <if_sid>109000</if_sid>
    <location type="pcre2">(?:^|->)/var/log/hixdr/orders\.json$</location>
    <field name="hixdr.event">^order$</field>
    <description>hixdr: $(hixdr.order.verb) $(hixdr.order.action) $(hixdr.order.target)</description>
  </rule>
  <rule id="109501" level="3">
    <if_sid>109500</if_sid>
    <field name="hixdr.order.verb">^impose$</field>
    <field name="hixdr.order.until" type="pcre2">^\d+$</field>
    <description>hixdr: impose $(hixdr.order.action) $(hixdr.order.target) for a time</description>
  </rule>
</group>
