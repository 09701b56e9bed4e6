import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
