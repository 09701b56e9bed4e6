import itertools

import pytest
import yaml

from tests import logs


class Site:
    """One state, and the commands that work on it."""

    def __init__(self, hixdr, folder):
        self._hixdr, self.state = hixdr, folder / "state"
        self._folders = (folder / f"logs{number}" for number in itertools.count())

    def __call__(self, *arguments):
        return self._hixdr(*arguments, "--state", self.state)

    def scan(self, records, *flags, settings=None):
        folder = logs.write(next(self._folders), records)
        if settings:
            (config := folder.with_suffix(".yaml")).write_text(yaml.safe_dump(settings))
            flags += ("--config", config)
        return self.listed("scan", folder, *flags)

    def listed(self, *arguments):
        return self(*arguments, "--format", "json").incidents

    def mark(self, records, *flags):
        """Call the one incident of these records false."""
        (incident,) = self.scan(records)
        said = self("feedback", incident["id"], "false-positive", *flags)
        assert said.status == 0, said.err
        return incident


@pytest.fixture
def site(hixdr, tmp_path):
    return Site(hixdr, tmp_path)
