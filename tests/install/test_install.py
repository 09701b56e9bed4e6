import json
import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.config import Settings
from hixdr.install import suricata, wazuh
from hixdr.install.tool import Block
from tests.install.machines import (
    DATA,
    EVERYTHING,
    PROGRAMS,
    SETTINGS,
    TEXTS,
    backups,
    contents,
    program,
    proposed_settings,
    put,
    said,
)

each_tool = pytest.mark.parametrize("tool", SETTINGS)
OWN_FILE = {
    "wazuh": "var/ossec/etc/rules/hixdr_rules.xml",
    "suricata": "etc/suricata/hixdr.yaml",
    "zeek": "opt/zeek/share/zeek/site/hixdr/notices.zeek",
}


@pytest.fixture
def install(hixdr, root):
    return lambda tool, *flags: hixdr("install", tool, "--root", root, *flags)


@pytest.fixture
def uninstall(hixdr, root):
    return lambda tool, *flags: hixdr("uninstall", tool, "--root", root, *flags)


@each_tool
def test_a_dry_run_shows_the_change_and_makes_none(install, uninstall, root, tool):
    before = contents(root)
    shown = install(tool, "--dry-run", *EVERYTHING[tool])
    assert contents(root) == before
    install(tool, *EVERYTHING[tool])
    before = contents(root)

    removal = uninstall(tool, "--dry-run")

    assert contents(root) == before
    assert re.search(r"^\+ *(#|<!--) hixdr: begin", shown.out, re.M)
    assert re.search(r"^- *(#|<!--) hixdr: begin", removal.out, re.M)


@each_tool
def test_installing_keeps_a_backup_has_the_tool_check_and_says_what_comes_next(install, root, tool):
    done = install(tool, *EVERYTHING[tool])

    assert done.status == 0, done.err
    assert (backups(root)[0] / SETTINGS[tool]).read_text() == TEXTS[tool]
    assert backups(root)[0].stat().st_mode & 0o077 == 0
    (call,) = root.with_suffix(".calls").read_text().splitlines()
    assert call.split()[:2] in [[str(root / PROGRAMS[tool]), flag] for flag in ("-t", "-T", "--parse-only")]
    assert "has checked its new settings" in done.out
    assert "Nothing was restarted" in done.out
    assert Settings.model_validate(proposed_settings(done)).sources != Settings().sources


@each_tool
def test_a_second_run_changes_nothing_and_remembers_the_options(install, root, tool):
    first = install(tool, *EVERYTHING[tool])
    before = contents(root)

    again = install(tool)

    assert contents(root) == before
    assert "Nothing needs to change" in again.out
    assert proposed_settings(again) == proposed_settings(first)


@each_tool
@pytest.mark.parametrize("saved", ["as shipped", "with CRLF", "with no last line end", "with a byte-order mark"])
def test_uninstalling_gives_back_every_byte(install, uninstall, root, tool, saved):
    text = TEXTS[tool]
    variants = {"with CRLF": text.replace("\n", "\r\n"), "with no last line end": text.strip()}
    put(root / SETTINGS[tool], (variants | {"with a byte-order mark": "\ufeff" + text}).get(saved, text))
    before = contents(root, but=DATA)
    assert install(tool, *EVERYTHING[tool]).status == 0
    assert contents(root, but=DATA) != before

    done, again = uninstall(tool), uninstall(tool)

    assert contents(root, but=DATA) == before
    assert (done.status, again.status) == (0, 0)
    assert "Nothing needs to change" in again.out


@given(st.lists(st.sampled_from(["\n", "\r\n", " ", "# a", "\udcff", "<ossec_config>", "</ossec_config>"])))
def test_cutting_a_block_out_of_any_text_gives_the_text_back(pieces):
    text = "".join(pieces) + "<ossec_config>" + "".join(pieces)
    for block in (Block(None, "a\n b"), wazuh._FirstInConfig(None, "<a>\n</a>", "<!-- {} -->")):
        assert block.put(block.put(text)) == block.put(text) != text
        assert block.cut(block.put(text)) == text


@each_tool
def test_the_users_later_edits_outlive_installing_again_and_uninstalling(install, uninstall, root, tool):
    install(tool)
    for name in (SETTINGS[tool], OWN_FILE[tool]):
        put(root / name, (root / name).read_text() + "# mine\n")

    runs = install(tool), uninstall(tool)

    assert (root / SETTINGS[tool]).read_text() == TEXTS[tool] + "# mine\n"
    assert (root / OWN_FILE[tool]).read_text().endswith("# mine\n")
    assert all(f"/{OWN_FILE[tool]} has your edits" in said(run) for run in runs)


def test_an_edit_within_the_block_is_kept_by_install_and_backed_up_by_uninstall(install, uninstall, root):
    install("wazuh")
    file = root / SETTINGS["wazuh"]
    edited = put(file, file.read_text().replace("/var/log/hixdr/", "/data/")).read_text()
    assert "has your edits" in said(install("wazuh"))
    assert file.read_text() == edited

    done = uninstall("wazuh")

    assert file.read_text() == TEXTS["wazuh"]
    assert "The backup has them" in said(done)
    assert edited in [
        (folder / SETTINGS["wazuh"]).read_text() for folder in backups(root) if (folder / SETTINGS["wazuh"]).exists()
    ]


def test_an_upgrade_replaces_files_that_were_not_edited(install, root, monkeypatch):
    with monkeypatch.context() as older:
        older.setattr(suricata, "shipped", lambda name: "# An older version\n")
        install("suricata")

    install("suricata")

    assert "eve-log" in (root / OWN_FILE["suricata"]).read_text()


@each_tool
def test_an_option_can_be_taken_back(install, root, tool):
    def files():
        return {name: facts for name, facts in contents(root, but=DATA).items() if facts[0]}

    install(tool)
    plain = files()
    install(tool, *EVERYTHING[tool])

    install(tool, *(flag.replace("--", "--no-") for flag in EVERYTHING[tool]))

    assert files() == plain


@each_tool
def test_all_is_rolled_back_when_the_tool_refuses(install, root, tool):
    program(root, tool, f"if grep -q hixdr {root / SETTINGS[tool]}; then echo 'line 3: no good' >&2; exit 1; fi")
    before = contents(root, but=["var/lib"])

    done = install(tool, *EVERYTHING[tool])

    assert done.status == 2
    assert "so all is as it was. It said: line 3: no good" in said(done)
    assert contents(root, but=["var/lib"]) == before
    assert not list(root.glob("var/lib/hixdr-*/*.*"))


def test_all_is_rolled_back_when_the_installer_is_ended_during_the_check(root):
    program(root, "zeek", "kill -TERM $PPID; exec sleep 60")
    before = contents(root, but=["var/lib"])

    ended = subprocess.run([sys.executable, "-m", "hixdr", "install", "zeek", "--root", root], timeout=120)

    assert ended.returncode == 128 + 15
    assert contents(root, but=["var/lib"]) == before


def test_settings_that_were_broken_before_are_named_as_such_and_do_not_bar_uninstalling(install, uninstall, root):
    install("zeek")
    program(root, "zeek", "exit 1")

    assert "refuses the old ones too" in said(install("zeek", "--publish"))
    assert uninstall("zeek").status == 0
    assert (root / SETTINGS["zeek"]).read_text() == TEXTS["zeek"]


def test_uninstalling_is_rolled_back_if_the_users_settings_need_hixdrs_part(install, uninstall, root):
    install("zeek")
    program(root, "zeek", f"test -e {root / OWN_FILE['zeek']}")
    before = contents(root, but=["var/lib/hixdr-install/zeek-"])

    assert uninstall("zeek").status == 2
    assert contents(root, but=["var/lib/hixdr-install/zeek-"]) == before


def test_a_missing_program_is_not_taken_for_a_passed_check(install, root):
    (root / PROGRAMS["wazuh"]).unlink()

    assert "have not passed a check by Wazuh" in said(install("wazuh"))


def test_owners_and_modes_are_kept_and_wazuh_cannot_write_its_scripts(install, root, as_root):
    put(root / "etc/passwd", "hixdr:x:990:991::/:/bin/false\n")
    os.chown(root / SETTINGS["wazuh"], 0, 121)
    os.chown(root / "var/ossec/logs", 120, 121)
    (root / SETTINGS["wazuh"]).chmod(0o660)

    install("wazuh", "--integration", "--response")

    found = {name: (user, group, mode & 0o7777) for name, (_, user, group, mode) in contents(root).items()}
    assert found[SETTINGS["wazuh"]] == (0, 121, 0o660)
    assert found["var/ossec/integrations/custom-hixdr"] == (0, 121, 0o750)
    assert found["var/ossec/active-response/bin/hixdr-respond"] == (0, 121, 0o750)
    assert found["var/spool/hixdr-wazuh"] == (120, 991, 0o2750)
    assert found["var/log/hixdr/wazuh.json"] == (990, 991, 0o640)


def test_wazuhs_block_is_inside_the_settings_and_names_only_what_was_installed(install, root):
    install("wazuh", *EVERYTHING["wazuh"])

    text, home = (root / SETTINGS["wazuh"]).read_text(), root / "var/ossec"

    assert text.startswith("<!-- Not this <ossec_config> -->\n<ossec_config>\n  <!-- hixdr: begin")
    assert os.access(home / "integrations" / re.search(r"<integration>\s*<name>(.*)<", text)[1], os.X_OK)
    for path in re.findall("<(?:location|hook_url)>/(.*)<", text):
        assert (root / path).exists()
    for name in re.findall("<executable>(.*)<", text):
        script = (home / "active-response/bin" / name).read_text()
        assert all(
            (home / f"active-response/bin/{one}.py").exists()
            for one in re.findall(r"(?:import|from) (hixdr_\w+)", script)
        )


def test_an_agent_gets_neither_rules_nor_the_managers_blocks(install, root):
    put(root / SETTINGS["wazuh"], "<ossec_config><client></client></ossec_config>")

    done = install("wazuh", "--response")

    assert not (root / OWN_FILE["wazuh"]).exists()
    assert "<active-response>" not in (root / SETTINGS["wazuh"]).read_text()
    assert "restart wazuh-agent" in done.out
    assert install("wazuh", "--metrics").status == 2


def test_a_linked_settings_file_stays_a_link_and_one_that_leaves_the_root_is_refused(install, root, tmp_path):
    link, outside = root / SETTINGS["zeek"], put(tmp_path / "outside.zeek", "# mine\n")
    link.unlink()
    link.symlink_to(outside)
    assert "leads out of" in said(install("zeek"))
    assert outside.read_text() == "# mine\n"
    link.unlink()
    link.symlink_to(put(link.with_name("site.zeek"), "# mine\n").name)

    install("zeek")

    assert link.is_symlink()
    assert "@load ./hixdr" in link.read_text()


def test_a_link_that_another_account_has_made_is_not_followed(install, root, as_root):
    link = root / "var/ossec/etc/shared/default/agent.conf"
    link.unlink()
    link.symlink_to(target := put(root / "etc/motd", "Root's\n"))
    os.lchown(link, 120, 121)

    assert "another account's link" in said(install("wazuh", "--metrics"))
    assert target.read_text() == "Root's\n"


def test_a_tool_in_another_place_is_found_by_its_settings_file(install, uninstall, root):
    (root / "var/ossec").rename(root / "opt/wazuh")
    assert "--tool-config" in said(install("wazuh"))

    done = install("wazuh", "--tool-config", root / "opt/wazuh/etc/ossec.conf")

    assert proposed_settings(done)["sources"] == {"files": ["/opt/wazuh/logs/alerts/alerts.json"]}
    assert (root / "opt/wazuh/integrations/custom-hixdr").read_text().startswith("#!/opt/wazuh/framework/")
    uninstall("wazuh")
    assert (root / "opt/wazuh/etc/ossec.conf").read_text() == TEXTS["wazuh"]


@pytest.mark.parametrize(
    ("tool", "flags", "file", "text", "words"),
    [
        ("wazuh", [], "var/ossec/etc/rules/mine.xml", '<rule level="3" id="109011">', "has a rule 109011"),
        ("wazuh", [], SETTINGS["wazuh"], "", "has no <ossec_config>"),
        ("wazuh", ["--user", "ghost"], "etc/passwd", "", 'no account "ghost"'),
        ("zeek", [], SETTINGS["zeek"], "# hixdr: end.\n", "no longer one pair"),
        ("zeek", ["--metrics"], "etc/passwd", "", "--metrics is not an option for zeek"),
        ("zeek", [], "var/lib/hixdr-install/zeek.json", "{", "is damaged"),
        ("zeek", [], "var/lib/hixdr-install/zeek.json", json.dumps({"format": 2}), "newer hixdr"),
        ("suricata", [], SETTINGS["suricata"], "a: [", "not valid YAML"),
        (
            "suricata",
            ["--response"],
            "etc/suricata/my.rules",
            "alert ip any any -> any any (sid:1990002;)",
            "sid 1990002",
        ),
    ],
)
def test_what_cannot_work_is_refused_before_anything_changes(install, root, tool, flags, file, text, words):
    put(root / SETTINGS["suricata"], TEXTS["suricata"] + "rule-files: [my.rules]\n")
    put(root / file, text)
    before = contents(root)

    done = install(tool, *flags)

    assert done.status == 2
    assert words in said(done)
    assert contents(root) == before


def test_uninstalling_works_without_the_record(install, uninstall, root):
    install("suricata")
    (root / "var/lib/hixdr-install/suricata.json").unlink()

    uninstall("suricata")

    assert [path.read_text() for path in (root / "etc/suricata").iterdir()] == [TEXTS["suricata"]]
