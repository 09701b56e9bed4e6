import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.rulesets import wazuh as parser
from hixdr.rulesets.rule import RuleFile
from tests.rulesets.factories import group, host_rule

AS_WRITTEN = r"""<!-- A sample -- with dashes, and a retired rule:
  <rule id="100009" level="3"><description>Retired</description></rule> -->
<var name="LOUD">10</var>
<group name="local,shop,">
  <rule id="100001" level="$loud">
    <regex>a & b \<c></regex>
    <description>Till $(till) was
      opened &lt;late&gt;</description>
    <group>fraud,</group>
    <mitre>
      <id>T1078</id>
      <id>T1110.001</id>
    </mitre>
  </rule>
</group>
<group name="second,"><rule level='0' id='100002'><if_sid>100001</if_sid><description>Quiet</description></rule></group>
"""
BROKEN = {
    host_rule(id=1234567): "an id of at most 6 digits",
    host_rule(level=17): "needs a level from 0 to 16",
    host_rule(attributes='often="3"'): "the attribute often",
    host_rule(attributes="frequency=3"): 'attributes must read name="value"',
    host_rule(body="<matsh>a</matsh>"): "the element <matsh>",
    host_rule(body="<match>a < b</match>"): "<match> is not closed",
    host_rule(body="<match>C:\\</match>"): "do not end with one backslash",
    host_rule(body="<mitre><id>T1078</id>"): "<mitre> is not closed",
    host_rule().replace("</rule>", ""): "not closed with </rule>",
    '<rule id="7" level="3"><match>a</match></rule>\n': "needs a <description>",
    "<!-- unfinished\n": "lacks its -->",
}


def test_rules_are_read_as_people_write_them(listed):
    [first, second], warnings = listed({"local_rules.xml": AS_WRITTEN})

    assert warnings == []
    assert (first["id"], first["level"], first["line"]) == ("100001", 10, 5)
    assert first["description"] == "Till $(till) was opened &lt;late&gt;"
    assert (first["groups"], first["techniques"]) == (["local", "shop", "fraud"], ["T1078", "T1110.001"])
    assert (second["id"], second["level"], second["groups"]) == ("100002", 0, ["second"])


def test_a_file_saved_on_windows_gives_the_same_rules(listed):
    saved = '\ufeff<?xml version="1.0"?>' + AS_WRITTEN.replace("\n", "\r\n").replace("description>", "Description>")

    assert listed({"a.xml": saved}) == listed({"a.xml": AS_WRITTEN})


@pytest.mark.parametrize(("text", "cause"), BROKEN.items(), ids=BROKEN.values())
def test_a_broken_rule_is_named_and_its_neighbours_are_kept(listed, text, cause):
    rules, [warning] = listed({"a.xml": group(host_rule(1), text, host_rule(2))})

    assert [rule["id"] for rule in rules] == ["1", "2"]
    assert warning.startswith("warning: a.xml:6: ") and cause in warning


def test_an_overwrite_takes_the_place_of_the_stock_rule_whatever_the_folder(listed):
    rules, _ = listed(
        {
            "etc/local_rules.xml": group(host_rule(500, level=9, attributes='overwrite="yes"')),
            "ruleset/0010-stock.xml": group(host_rule(500, level=3)),
        }
    )

    assert [(rule["level"], rule["in_force"]) for rule in rules] == [(3, False), (9, True)]


def test_a_variable_holds_only_in_its_own_file(listed):
    files = {"a.xml": AS_WRITTEN, "b.xml": '<var name="other">1</var>\n' + group(host_rule(7, level="$LOUD"))}

    assert listed(files)[1] == ["warning: b.xml:3: the variable $LOUD is not defined earlier in this file"]


def test_an_external_entity_stays_text(listed, tmp_path):
    (tmp_path / "secret").write_text("password")
    doctype = f'<!DOCTYPE group [<!ENTITY leak SYSTEM "{(tmp_path / "secret").as_uri()}">]>\n'

    [rule], _ = listed({"a.xml": doctype + group(host_rule(description="&leak;"))})

    assert rule["description"] == "&leak;"


def test_variables_cannot_blow_a_file_up(listed):
    bomb = f'<var name="a">{"x" * 100_000}</var>\n' + group(host_rule(1), host_rule(2, description="$a " * 100_000))

    [rule], [warning] = listed({"a.xml": bomb})

    assert rule["id"] == "1"
    assert "more than 20 times as long" in warning


@settings(max_examples=100)
@given(st.lists(st.sampled_from(["<", ">", "</", "\\", '"', "\n", "<rule ", "<match>", "<mitre>", "id=", "$a"])))
def test_no_debris_costs_the_rule_that_follows(debris):
    text = group(host_rule(1, body="".join(debris)), host_rule(2))

    rules, _ = parser.parse([RuleFile("a.xml", text)])

    assert rules["id"][-1] == "2"
