import itertools
import json
from collections import defaultdict

import pytest
import yaml

from tests import logs


@pytest.fixture
def rule_folder(tmp_path):
    """Write files, given by name, into a new folder."""
    folders = (tmp_path / f"rules{number}" for number in itertools.count())

    def write(files):
        folder = next(folders)
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder

    return write


@pytest.fixture
def listed(hixdr, rule_folder):
    """The rules in these files, and the warnings, with the folder left out of both."""

    def run(files):
        folder = rule_folder(files)
        result = hixdr("rules", "list", folder, "--format", "json")
        assert result.status == 0, result.err
        rules = [json.loads(line) for line in result.out.replace(f"{folder}/", "").splitlines()]
        return rules, result.err.replace(f"{folder}/", "").splitlines()

    return run


@pytest.fixture
def audit(hixdr, rule_folder):
    """The audit's objects by type."""

    def run(files, *flags, alerts=(), allow=()):
        folder = rule_folder(files)
        if alerts:
            flags += ("--logs", logs.write(folder.with_suffix(".logs"), alerts))
        if allow:
            folder.with_suffix(".yaml").write_text(yaml.safe_dump({"allow": list(allow)}))
            flags += ("--config", folder.with_suffix(".yaml"))
        result = hixdr("rules", "audit", folder, "--format", "json", *flags)
        assert result.status == 0, result.err
        found = defaultdict(list)
        for document in map(json.loads, result.out.replace(f"{folder}/", "").splitlines()):
            found[document["type"]].append(document)
        return found

    return run
