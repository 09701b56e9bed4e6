import os

import pytest

from tests.conftest import require
from tests.install.machines import make_root


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "root")


@pytest.fixture
def as_root():
    require(os.geteuid() == 0, "root's right to give files away")


@pytest.fixture(autouse=True)
def _wide(monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
