import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hixdr.rulesets import suricata as parser
from hixdr.rulesets.rule import RuleFile
from tests.rulesets.factories import signature, suricata

AS_WRITTEN = r"""# Our own rules; alert the team before a change.
alert tls [10.0.0.0/8, !10.1.0.0/16] any -> any [443, 8000:8100] (msg:"ACME MALWARE one\; \"two\""; tls.sni; \
    content:"ex|2e|test"; classtype:trojan-activity; \
    metadata:mitre_technique_id T1071.001, deployment Perimeter; sid:1000001; rev:3;)
#alert tcp any any -> any any (msg:"retired"; sid:1000002;)
# drop tcp any any -> any any (msg:"retired, on two lines"; \
#     sid:1000003;)
drop ip 192.0.2.1 any <> any any (sid: 1000004 ; gid:7; priority:2; msg:"(both) ways";
"""
BROKEN = {
    'alert tcp any\xa0any -> any any (msg:"Pasted"; sid:71;)': "a no-break space",
    'alert tcp any any -> any any (msg:"Pasted";\xa0content:"a"; sid:72;)': "no-break space (U+00A0)",
    'alert tcp any any -> any any (msg:"Noted"; sid:73;) # our note': "not even a comment",
    'alert tcp any any -> any any (msg:"a"; content:"b";)': "has no sid",
    'alert tcp any any -> any any (msg:"a; b"; sid:7;)': "msg has no closing quote",
    'alert tcp any any -> any any (msg:"a"; content:b; sid:7;)': "content must stand in straight double quotes",
    "alert tcp any any -> any any (msg:“a”; sid:7;)": "msg must stand in straight double quotes",
    r'alert tcp any any -> any any (content:"C:\temp"; sid:7;)': r"\ as |5c|",
    'alert tcp any any -> any any (content:"|0d 0|"; sid:7;)': "hex pairs",
    "alert tcp any any -> any any (sid:7; sid:8;)": "sid is given twice",
    'alert tcp any any -> any any (msg:"a";; sid:7;)': "two semicolons",
    'alert tcp any any -> any any(msg:"a"; sid:7;)': "a space must stand before",
    'alert tcp any any -> any any (msg:"a"; content "b"; sid:7;)': "is not a keyword",
    'alert tcp any -> any any (msg:"a"; sid:7;)': "the header must read",
    'alert tcp any any <- any any (msg:"a"; sid:7;)': "the header must read",
    'alarm tcp any any -> any any (msg:"a"; sid:7;)': "a rule begins with one of",
    'alert tcp any any -> any any (msg:"a";': "must stand in parentheses",
    'alert tcp any any -> any any (msg:"a"; sid:7)': "must end with a semicolon",
    'alert tcp any any -> any any (msg:"a"; sid:seven;)': "sid must be a number",
    'alert tcp any any -> any any (msg:"a"; sid:4294967296;)': "sid must be from 1",
    f'alert tcp any any -> any any (msg:"{"a" * 9000}"; sid:7;)': "longer than the 8191 bytes",
}


def test_rules_are_read_as_people_write_them(listed):
    rules, warnings = listed({"local.rules": AS_WRITTEN})

    assert warnings == []
    assert [(rule["id"], rule["enabled"], rule["line"], rule["level"], rule["description"]) for rule in rules] == [
        ("1000001", True, 2, 12, 'ACME MALWARE one; "two"'),
        ("1000002", False, 5, 3, "retired"),
        ("1000003", False, 6, 3, "retired, on two lines"),
        ("7:1000004", True, 8, 7, "(both) ways"),
    ]
    assert (rules[0]["groups"], rules[0]["techniques"]) == (["malware", "perimeter"], ["T1071.001"])


def test_a_file_saved_on_windows_gives_the_same_rules(listed):
    assert listed({"a.rules": "\ufeff" + AS_WRITTEN.replace("\n", "\r\n")}) == listed({"a.rules": AS_WRITTEN})


@pytest.mark.parametrize(("line", "cause"), BROKEN.items(), ids=BROKEN.values())
def test_a_broken_rule_is_named_and_its_neighbours_are_kept(listed, line, cause):
    rules, [warning] = listed({"local.rules": signature(1) + line + "\n" + signature(2)})

    assert [rule["id"] for rule in rules] == ["1", "2"]
    assert warning.startswith("warning: local.rules:2: ") and cause in warning


def test_an_indented_rule_is_listed_as_disabled_with_a_warning(listed):
    [rule], [warning] = listed({"local.rules": "  " + signature()})

    assert not rule["enabled"]
    assert "begins with a space" in warning


def test_the_real_suricata_loads_the_same_rules(listed, tmp_path):
    text = AS_WRITTEN + " " + signature(9) + "".join(f"{line}\n" for line in BROKEN)
    (tmp_path / "a.rules").write_text(text)

    loaded = re.search(r"(\d+) rules successfully loaded", suricata(tmp_path, tmp_path / "a.rules", "-T").stdout)

    assert int(loaded[1]) == sum(rule["enabled"] for rule in listed({"a.rules": text})[0]) == 2


def test_a_classification_file_sets_the_level(listed):
    rule = signature(more="classtype:our-own;")

    [known], _ = listed({"a.rules": rule, "classification.config": "config classification: our-own,Ours, 1\n"})
    [unknown], _ = listed({"a.rules": rule})

    assert (known["level"], unknown["level"]) == (12, 3)


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs"]) | st.sampled_from(';"\\():#'), max_size=30))
def test_any_escaped_message_comes_back(message):
    escaped = re.sub(r'([;"\\])', r"\\\1", message)

    rules, problems = parser.parse([RuleFile("a.rules", signature(msg=escaped))], {})

    assert (rules["description"].to_list(), problems) == ([message], [])
