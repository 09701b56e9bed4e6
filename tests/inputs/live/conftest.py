import pytest

from tests.inputs.live.following import Follower


@pytest.fixture
def follow(tmp_path):
    followers = []

    def start(*files, **sources):
        followers.append(Follower(tmp_path / "state", files=files, **sources))
        return followers[-1]

    yield start
    for follower in followers:
        follower.stop()
