"""Write plugins/wazuh/hixdr_rules.xml: `python -m tests.plugins.make_wazuh_rules`.

A Wazuh rule has one level and fixed ATT&CK ids, so each pair of severity and technique needs a rule of its own.
"""

from pathlib import Path

FILE = Path(__file__).parents[2] / "plugins/wazuh/hixdr_rules.xml"
# The bands of Wazuh's dashboard begin at 7, 12 and 15.
LEVELS = {"low": 3, "medium": 7, "high": 12, "critical": 15}
# Those of the soft rules, and then common ones of Wazuh's and Suricata's. The place gives the id: add only at the end.
TECHNIQUES = """
    T1021 T1021.002 T1030 T1046 T1048 T1048.003 T1071 T1071.001 T1071.004 T1078 T1090.003 T1110 T1110.001 T1110.003
    T1498 T1498.001 T1499 T1548 T1566 T1568.002 T1569.002 T1595 T1595.001 T1595.003
    T1003 T1041 T1053 T1055 T1059 T1068 T1070 T1098 T1105 T1136 T1190 T1204 T1210 T1486 T1496 T1505 T1543 T1547 T1562
    T1568 T1572
"""

HEAD = """\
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
"""
ALERT = "<options>no_ar</options><options>no_full_log</options><description>hixdr: $(hixdr.summary)</description>"


def text():
    # Siblings of one level are tried in this order, so a sub-technique stands before its parent.
    techniques = sorted(enumerate(TECHNIQUES.split()), key=lambda each: (each[1][:5], "." not in each[1], each[1]))
    lines = [HEAD]
    for rank, (severity, level) in enumerate(LEVELS.items()):
        parent = 109_010 + rank
        lines += [
            f'<group name="hixdr,hixdr_incident,hixdr_{severity},">',
            f'  <rule id="{parent}" level="{level}">',
            "    <if_sid>109000</if_sid>",
            '    <field name="hixdr.event">^incident$</field>',
            f'    <field name="hixdr.severity">^{severity}$</field>',
            f"    {ALERT}",
            "  </rule>",
        ]
        lines += [
            f'  <rule id="{109_000 + 100 * rank + place}" level="{level}"><if_sid>{parent}</if_sid>'
            f'<field name="hixdr.technique">^{technique}</field><mitre><id>{technique}</id></mitre>{ALERT}</rule>'
            for place, technique in techniques
            if severity != "low"
        ]
        lines += ["</group>", ""]
    return "\n".join(lines[:-1]) + "\n"


if __name__ == "__main__":
    FILE.write_text(text())
