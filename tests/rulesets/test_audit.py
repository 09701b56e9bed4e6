import json

import pytest

from tests.rulesets.factories import group, host_rule, signature

STOCK = {"0010-stock.xml": group(host_rule(500, body="<decoded_as>till</decoded_as>"), name="shop,")}
WEB = "alert http any any -> any any"


def ids(documents):
    return [document["id"] for document in documents]


def pairs(documents):
    return [(document["id"], ids(document["related"])) for document in documents]


def test_sound_rules_have_no_fault(audit):
    children = group(
        host_rule(100_001, body="<if_sid>500</if_sid><match>a</match>"),
        host_rule(100_002, body="<if_group>SHOP|other</if_group><match>b</match>"),
        host_rule(500, body="<decoded_as>till</decoded_as>", attributes='overwrite="yes"'),
    )
    bits = signature(1, more="flowbits:set,seen;") + signature(500, more="flowbits:isset,seen;")

    found = audit(STOCK | {"local_rules.xml": children, "a.rules": bits})

    assert not found.keys() & {"broken_rule", "id_clash", "missing_reference", "unset_flowbit", "duplicate"}
    assert [(each["source"], each["rules"], each["in_force"]) for each in found["summary"][0]["sources"]] == [
        ("suricata", 2, 2),
        ("wazuh", 4, 3),
    ]


def test_a_broken_rule_is_a_finding_with_its_place(audit):
    [broken] = audit({"a.rules": signature(1) + signature("x")})["broken_rule"]

    assert (broken["file"], broken["line"], broken["text"]) == ("a.rules", 2, "sid must be a number")


def test_a_clash_names_the_rule_that_the_sensor_keeps(audit):
    signatures = {"a.rules": signature(1, more="rev:1;") + signature(2), "b.rules": signature(1, more="rev:2;")}
    retired = {"c.rules": "#" + signature(2)}

    clashes = audit(STOCK | signatures | retired | {"local_rules.xml": group(host_rule(500))})["id_clash"]

    assert {each["id"]: (each["file"], each["related"][0]["file"]) for each in clashes} == {
        "1": ("b.rules", "a.rules"),
        "500": ("0010-stock.xml", "local_rules.xml"),
    }


@pytest.mark.parametrize(
    ("body", "attributes", "text"),
    [
        ("<if_sid>501</if_sid>", "", "rule 501, which is in none of the files. It can never fire."),
        ("<if_sid>500, 501</if_sid>", "", "rule 501, which is in none of the files."),
        ("<if_matched_sid>100002</if_matched_sid>", "", "loads after it (files load by name). It can never fire."),
        ("<if_sid>100001</if_sid>", "", "its own id. It can never fire."),
        ("<if_group>nobody</if_group>", "", "the group nobody, which no rule has. It can never fire."),
        (None, 'overwrite="yes"', "no rule with its id loads before it."),
    ],
)
def test_a_link_to_nowhere_is_explained(audit, body, attributes, text):
    own = {"a.xml": group(host_rule(100_001, body=body, attributes=attributes)), "b.xml": group(host_rule(100_002))}

    [missing] = audit(STOCK | own)["missing_reference"]

    assert missing["id"] == "100001"
    assert missing["text"].endswith(text)


def test_without_the_stock_rules_a_child_is_not_declared_dead(audit):
    found = audit({"local_rules.xml": group(host_rule(body="<if_sid>500</if_sid>"))})

    assert "never" not in found["missing_reference"][0]["text"]
    assert "stock rules were not given" in found["summary"][0]["notes"][0]


def test_a_flowbit_that_only_a_disabled_rule_sets_is_found(audit):
    rules = [
        "#" + signature(1, more="flowbits:set,off;"),
        signature(2, more="flowbits:set,on; flowbits:noalert;"),
        signature(3, more="flowbits: isset, off;"),
        signature(4, more="flowbits:isset,on|off;"),
        signature(5, more="flowbits:isnotset,off;"),
        signature(6, more="flowbits:isset,on;"),
    ]

    texts = {each["id"]: each["text"] for each in audit({"a.rules": "".join(rules)})["unset_flowbit"]}

    assert texts.keys() == {"3", "4", "5"}
    assert texts["3"].endswith("It can never fire. Enabling 1 would set it.")
    assert "never fire" not in texts["4"]
    assert "always passes" in texts["5"]


def test_equal_conditions_are_duplicates_whatever_the_labels(audit):
    same = 'content:"same";'
    rules = signature(1, "One", same) + signature(2, "Two", same, more="priority:1;") + "#" + signature(3, "Off", same)

    assert pairs(audit({"a.rules": rules + signature(4)})["duplicate"]) == [("2", ["1"])]


def test_of_equal_wazuh_rules_the_one_that_fires_is_named_first(audit):
    levels = {1: 5, 2: 9, 3: 0}
    rules = [host_rule(id, level, "<match>same</match>") for id, level in levels.items()]
    parent = host_rule(4, 0, "<match>same</match>", attributes='noalert="1"')

    [duplicate] = audit({"a.xml": group(parent, *rules)})["duplicate"]

    assert pairs([duplicate]) == [("3", ["2", "1"])]
    assert "the others never fire" in duplicate["text"]


@pytest.mark.parametrize(
    ("head", "tests", "repeats"),
    [
        (f"{WEB[:-3]}80", 'content:"|2f|shell"; http_uri; offset:1;', True),
        (f"{WEB[:-3]}80", 'http.uri; content:"/SHELL"; nocase;', True),
        (f"{WEB[:-3]}80", 'http.uri; content:"/shell"; offset:1; http.method; content:"GET";', True),
        (WEB, 'http.uri; content:"/shell"; offset:1;', True),
        (f"{WEB[:-3]}8080", 'http.uri; content:"/shell"; offset:1;', False),
        (f"{WEB[:-3]}80", 'http.uri; content:"/SHELL"; offset:1;', False),
        (f"{WEB[:-3]}80", 'http.uri; content:"/shell"; offset:9;', False),
        (f"{WEB[:-3]}80", 'http.cookie; content:"/shell"; offset:1;', False),
        (f"{WEB[:-3]}80", 'http.uri; content:"/other"; offset:1;', False),
    ],
)
def test_near_duplicates_overlap_and_deliberate_variants_do_not(audit, head, tests, repeats):
    original = signature(1, "Web shell requested", 'http.uri; content:"/shell"; offset:1;', f"{WEB[:-3]}80")

    found = audit({"a.rules": original + signature(2, "Web shell requested", tests, head)})

    assert len(found["near_duplicate"]) == repeats


def test_wazuh_rules_under_other_parents_are_no_near_duplicates(audit):
    bodies = ["<match>sale</match>", "<match>^Sale</match>", "<if_sid>500</if_sid><match>sale</match>"]
    rules = [host_rule(id, body=body, description="A sale was made") for id, body in enumerate(bodies, 1)]

    assert pairs(audit(STOCK | {"a.xml": group(*rules)})["near_duplicate"]) == [("1", ["2"])]


def test_the_users_own_rules_come_before_published_ones(audit):
    published = "".join(signature(sid, tests='content:"theirs";') for sid in (2_000_001, 2_000_002, 2_000_003))
    copied = signature(2_000_004, tests='content:"ours";') + signature(1_000_001, tests='content:"ours";')

    found = audit({"all.rules": published + copied})["duplicate"]

    assert [(each["id"], each["own"]) for each in found] == [("2000004", True), ("2000001", False)]


def test_coverage_counts_only_rules_that_can_alert(audit, tmp_path):
    def naming(sid, technique, more=""):
        return signature(sid, more=f"metadata:mitre_technique_id {technique}; {more}")

    signatures = naming(1, "T1110") + "#" + naming(2, "T1190") + naming(3, "T1566", "noalert;")
    guessing = group(host_rule(body="<match>a</match><mitre><id>T1110.001</id></mitre>"))

    found = audit({"a.rules": signatures, "a.xml": guessing}, "--navigator", tmp_path / "layer.json")

    layer = json.loads((tmp_path / "layer.json").read_text())
    assert {each["techniqueID"]: each["score"] for each in layer["techniques"]} == {"T1110": 2, "T1110.001": 1}
    assert layer["domain"] == "enterprise-attack"
    assert {each["tactic"]: each["covered"] for each in found["tactic"] if each["covered"]} == {
        "credential-access": ["T1110"]
    }


def test_a_rule_without_a_technique_is_offered_one(audit):
    rules = group(host_rule(description="Multiple failed SSH passwords: brute force attack"))

    found = audit({"a.xml": rules})

    assert [each["technique"][:5] for each in found["suggested_technique"]] == ["T1110"]
    assert found["technique"] == []


def test_a_set_with_no_rule_in_force_is_audited(audit):
    assert audit({"a.rules": "#" + signature()})["summary"][0]["sources"][0]["in_force"] == 0


@pytest.mark.parametrize("flag", ["--report", "--navigator"])
def test_an_output_never_replaces_a_rule_file(hixdr, rule_folder, flag):
    folder = rule_folder({"a.rules": signature()})

    result = hixdr("rules", "audit", folder, flag, folder / "a.rules")

    assert result.status == 2 and "would be overwritten" in result.err
    assert (folder / "a.rules").read_text() == signature()
