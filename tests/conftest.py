import itertools
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, settings

from hixdr.cli import main
from tests import logs

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


def require(present, what):
    """A missing component skips a test on a user's machine and fails it in CI."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("HIXDR_DATA", ROOT.parent / "shared" / "data"))
    require(folder.is_dir(), "the data folder (HIXDR_DATA)")
    return folder


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def incidents(self):
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def hixdr(monkeypatch, capfd):
    """Run the command in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hixdr", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture
def scan(hixdr, tmp_path):
    """Write made-up records as logs, scan them, and return the incidents."""
    folders = (tmp_path / f"scan{number}" for number in itertools.count())

    def run(records, *flags, format="tsv", settings=None):
        folder = next(folders)
        logs.write(folder / "logs", records, format)
        if settings:
            (folder / "hixdr.yaml").write_text(yaml.safe_dump(settings))
            flags += ("--config", folder / "hixdr.yaml")
        return hixdr("scan", folder / "logs", "--format", "json", *flags).incidents

    return run
