import gzip
import io
import subprocess
import sys
import tarfile

import pytest

from hixdr.rulesets import files
from tests.rulesets.factories import HOSTILE, group, host_rule, signature


def archive(members, mode):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=mode) as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
def test_folders_and_archives_are_searched_by_content(listed, mode):
    rules, warnings = listed(
        {
            "deep/er/one": gzip.compress(signature(1).encode()),
            "pack": archive({"../two": signature(2), "three": group(host_rule(3)), "LICENSE": "Free."}, mode),
            "notes.txt": "Nothing to see.",
            ".git/old.rules": signature(4),
        }
    )

    assert [rule["file"] for rule in rules] == ["deep/er/one", "pack/../two", "pack/three"]
    assert warnings == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(signature(2).encode())[:-12], "cannot be read"),
        (signature(2).encode("utf-16"), "is UTF-16"),
        (f"# Our rules\n{signature(2)}".replace("\n", "\r"), "ends its lines with CR alone"),
        (gzip.compress(signature(2).encode() * 40_000), "is larger than 2 MB"),
        (archive({"big": " " * (5 << 20)}, "w:gz"), "unpacks to more than 4 MB"),
    ],
    ids=["cut off", "utf-16", "CR", "large", "archive bomb"],
)
def test_a_file_that_cannot_be_used_is_named_and_the_others_are_kept(listed, monkeypatch, content, cause):
    monkeypatch.setattr(files, "MOST_FILE_BYTES", 2 << 20)
    monkeypatch.setattr(files, "MOST_TOTAL_BYTES", 4 << 20)

    [rule], [warning] = listed({"good": signature(1), "bad": content})

    assert rule["id"] == "1"
    assert warning.startswith(f"warning: bad: {cause}")


@pytest.mark.parametrize("command", ["list", "audit"])
def test_no_rules_is_an_error_that_says_why(hixdr, rule_folder, command):
    folder = rule_folder({"notes.txt": "Nothing.", "a.rules": signature("x")})
    causes = {"absent": "No such file", "notes.txt": "no usable rule", "a.rules": "a.rules:1: sid must be a number"}

    for name, cause in causes.items():
        result = hixdr("rules", command, folder / name)
        assert (result.status, result.out) == (2, "")
        assert cause in result.err


@pytest.mark.parametrize("command", ["list", "audit"])
def test_a_named_file_without_rules_gets_a_warning(hixdr, rule_folder, command):
    folder = rule_folder({"notes.txt": "Nothing.", "a.rules": signature()})

    result = hixdr("rules", command, folder / "a.rules", folder / "notes.txt")

    assert (result.status, result.err) == (0, f"warning: {folder}/notes.txt: holds no Suricata or Wazuh rule\n")


def test_standard_input_is_listed_as_a_table_in_which_text_stays_text():
    text = signature(1, HOSTILE) + "#" + signature(2, "Retired")

    run = subprocess.run(
        [sys.executable, "-m", "hixdr", "rules", "list", "-"], input=text.encode(), capture_output=True
    )

    head, hostile, retired = run.stdout.decode().splitlines()
    assert head.split() == ["SOURCE", "ID", "STATE", "LEVEL", "DESCRIPTION"]
    assert hostile.endswith(r"[bold]\x1b[2J\u202e{{7*7}}")
    assert retired.split() == ["suricata", "2", "disabled", "3", "Retired"]
