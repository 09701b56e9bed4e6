<!-- Turns hixdr's incidents into alerts. Ids 109000 to 109499. To change a rule, overwrite it in local_rules.xml.
     None of these starts an active response: what is done about an incident is for hixdr's safety gate to decide. -->

<group name="hixdr_metrics,">
  <rule id="109003" level="1">
    <if_sid>530</if_sid>
    <match>^ossec: output: 'hixdr-</match>
    <options>log_alert</options>
    <options>no_ar</options>
    <description>Host metric for hixdr</description>
  </rule>
</group>

<group name="hixdr,">
  <rule id="109000" level="0">
    <decoded_as>json</decoded_as>
    <field name="integration">^hixdr$</field>
    <description>hixdr: a line from hixdr</description>
  </rule>
  <rule id="109001" level="3">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^test$</field>
    <options>no_ar</options>
    <description>hixdr: a test from hixdr doctor. Nothing has happened.</description>
    <group>hixdr_test,</group>
  </rule>
  <rule id="109002" level="3">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^ended$</field>
    <options>no_ar</options>
    <description>hixdr: incident $(hixdr.id) on $(hixdr.host) has ended: $(hixdr.status)</description>
    <group>hixdr_ended,</group>
  </rule>
</group>

<group name="hixdr,hixdr_incident,hixdr_low,">
  <rule id="109010" level="3">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^incident$</field>
    <field name="hixdr.severity">^low$</field>
    <options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description>
  </rule>
</group>

<group name="hixdr,hixdr_incident,hixdr_medium,">
  <rule id="109011" level="7">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^incident$</field>
    <field name="hixdr.severity">^medium$</field>
    <options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description>
  </rule>
  <rule id="109124" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1003</field><mitre><id>T1003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109101" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1021.002</field><mitre><id>T1021.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109100" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1021</field><mitre><id>T1021</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109102" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1030</field><mitre><id>T1030</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109125" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1041</field><mitre><id>T1041</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109103" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1046</field><mitre><id>T1046</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109105" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1048.003</field><mitre><id>T1048.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109104" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1048</field><mitre><id>T1048</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109126" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1053</field><mitre><id>T1053</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109127" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1055</field><mitre><id>T1055</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109128" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1059</field><mitre><id>T1059</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109129" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1068</field><mitre><id>T1068</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109130" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1070</field><mitre><id>T1070</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109107" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1071.001</field><mitre><id>T1071.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109108" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1071.004</field><mitre><id>T1071.004</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109106" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1071</field><mitre><id>T1071</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109109" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1078</field><mitre><id>T1078</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109110" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1090.003</field><mitre><id>T1090.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109131" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1098</field><mitre><id>T1098</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109132" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1105</field><mitre><id>T1105</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109112" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1110.001</field><mitre><id>T1110.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109113" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1110.003</field><mitre><id>T1110.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109111" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1110</field><mitre><id>T1110</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109133" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1136</field><mitre><id>T1136</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109134" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1190</field><mitre><id>T1190</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109135" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1204</field><mitre><id>T1204</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109136" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1210</field><mitre><id>T1210</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109137" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1486</field><mitre><id>T1486</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109138" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1496</field><mitre><id>T1496</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109115" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1498.001</field><mitre><id>T1498.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109114" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1498</field><mitre><id>T1498</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109116" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1499</field><mitre><id>T1499</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109139" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1505</field><mitre><id>T1505</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109140" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1543</field><mitre><id>T1543</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109141" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1547</field><mitre><id>T1547</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109117" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1548</field><mitre><id>T1548</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109142" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1562</field><mitre><id>T1562</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109118" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1566</field><mitre><id>T1566</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109119" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1568.002</field><mitre><id>T1568.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109143" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1568</field><mitre><id>T1568</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109120" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1569.002</field><mitre><id>T1569.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109144" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1572</field><mitre><id>T1572</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109122" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1595.001</field><mitre><id>T1595.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109123" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1595.003</field><mitre><id>T1595.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109121" level="7"><if_sid>109011</if_sid><field name="hixdr.technique">^T1595</field><mitre><id>T1595</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
</group>

<group name="hixdr,hixdr_incident,hixdr_high,">
  <rule id="109012" level="12">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^incident$</field>
    <field name="hixdr.severity">^high$</field>
    <options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description>
  </rule>
  <rule id="109224" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1003</field><mitre><id>T1003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109201" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1021.002</field><mitre><id>T1021.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109200" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1021</field><mitre><id>T1021</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109202" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1030</field><mitre><id>T1030</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109225" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1041</field><mitre><id>T1041</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109203" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1046</field><mitre><id>T1046</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109205" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1048.003</field><mitre><id>T1048.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109204" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1048</field><mitre><id>T1048</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109226" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1053</field><mitre><id>T1053</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109227" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1055</field><mitre><id>T1055</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109228" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1059</field><mitre><id>T1059</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109229" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1068</field><mitre><id>T1068</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109230" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1070</field><mitre><id>T1070</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109207" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1071.001</field><mitre><id>T1071.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109208" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1071.004</field><mitre><id>T1071.004</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109206" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1071</field><mitre><id>T1071</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109209" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1078</field><mitre><id>T1078</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109210" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1090.003</field><mitre><id>T1090.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109231" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1098</field><mitre><id>T1098</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109232" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1105</field><mitre><id>T1105</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109212" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1110.001</field><mitre><id>T1110.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109213" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1110.003</field><mitre><id>T1110.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109211" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1110</field><mitre><id>T1110</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109233" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1136</field><mitre><id>T1136</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109234" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1190</field><mitre><id>T1190</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109235" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1204</field><mitre><id>T1204</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109236" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1210</field><mitre><id>T1210</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109237" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1486</field><mitre><id>T1486</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109238" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1496</field><mitre><id>T1496</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109215" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1498.001</field><mitre><id>T1498.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109214" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1498</field><mitre><id>T1498</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109216" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1499</field><mitre><id>T1499</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109239" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1505</field><mitre><id>T1505</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109240" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1543</field><mitre><id>T1543</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109241" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1547</field><mitre><id>T1547</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109217" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1548</field><mitre><id>T1548</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109242" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1562</field><mitre><id>T1562</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109218" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1566</field><mitre><id>T1566</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109219" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1568.002</field><mitre><id>T1568.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109243" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1568</field><mitre><id>T1568</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109220" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1569.002</field><mitre><id>T1569.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109244" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1572</field><mitre><id>T1572</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109222" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1595.001</field><mitre><id>T1595.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109223" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1595.003</field><mitre><id>T1595.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109221" level="12"><if_sid>109012</if_sid><field name="hixdr.technique">^T1595</field><mitre><id>T1595</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
</group>

<group name="hixdr,hixdr_incident,hixdr_critical,">
  <rule id="109013" level="15">
    <if_sid>109000</if_sid>
    <field name="hixdr.event">^incident$</field>
    <field name="hixdr.severity">^critical$</field>
    <options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description>
  </rule>
  <rule id="109324" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1003</field><mitre><id>T1003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109301" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1021.002</field><mitre><id>T1021.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109300" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1021</field><mitre><id>T1021</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109302" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1030</field><mitre><id>T1030</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109325" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1041</field><mitre><id>T1041</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109303" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1046</field><mitre><id>T1046</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109305" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1048.003</field><mitre><id>T1048.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109304" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1048</field><mitre><id>T1048</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109326" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1053</field><mitre><id>T1053</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109327" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1055</field><mitre><id>T1055</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109328" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1059</field><mitre><id>T1059</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109329" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1068</field><mitre><id>T1068</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109330" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1070</field><mitre><id>T1070</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109307" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1071.001</field><mitre><id>T1071.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109308" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1071.004</field><mitre><id>T1071.004</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109306" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1071</field><mitre><id>T1071</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109309" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1078</field><mitre><id>T1078</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109310" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1090.003</field><mitre><id>T1090.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109331" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1098</field><mitre><id>T1098</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109332" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1105</field><mitre><id>T1105</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109312" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1110.001</field><mitre><id>T1110.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109313" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1110.003</field><mitre><id>T1110.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109311" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1110</field><mitre><id>T1110</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109333" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1136</field><mitre><id>T1136</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109334" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1190</field><mitre><id>T1190</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109335" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1204</field><mitre><id>T1204</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109336" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1210</field><mitre><id>T1210</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109337" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1486</field><mitre><id>T1486</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109338" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1496</field><mitre><id>T1496</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109315" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1498.001</field><mitre><id>T1498.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109314" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1498</field><mitre><id>T1498</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109316" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1499</field><mitre><id>T1499</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109339" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1505</field><mitre><id>T1505</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109340" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1543</field><mitre><id>T1543</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109341" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1547</field><mitre><id>T1547</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109317" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1548</field><mitre><id>T1548</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109342" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1562</field><mitre><id>T1562</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109318" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1566</field><mitre><id>T1566</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109319" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1568.002</field><mitre><id>T1568.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109343" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1568</field><mitre><id>T1568</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109320" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1569.002</field><mitre><id>T1569.002</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109344" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1572</field><mitre><id>T1572</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109322" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1595.001</field><mitre><id>T1595.001</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109323" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1595.003</field><mitre><id>T1595.003</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
  <rule id="109321" level="15"><if_sid>109013</if_sid><field name="hixdr.technique">^T1595</field><mitre><id>T1595</id></mitre><options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description></rule>
</group>
