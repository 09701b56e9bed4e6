import pytest

from hixdr.config import Settings
from hixdr.outputs.live.jobs import jobs
from hixdr.store import incidents
from hixdr.store.database import Store


class Feed:
    """Stores incidents, and lets the service's own job carry them to one file."""

    def __init__(self, store, file, output, **settings):
        self.store, self.file = store, file
        self._job = jobs(Settings.model_validate({"outputs": {output: {"file": file, **settings}}}))[0]

    def put(self, *found):
        for incident in found:
            incidents.put(self.store, incident, {})
        return self.turn()

    def end(self, id, status):
        incidents.set_status(self.store, id, status, "ana")
        return self.turn()

    def turn(self):
        self._job.turn(self.store)
        return self.file.read_text().split("\n")[:-1] if self.file.exists() else []


@pytest.fixture
def feed(tmp_path):
    with Store(tmp_path / "state", create=True) as store:
        yield lambda output, **settings: Feed(store, tmp_path / "out" / output, output, **settings)


@pytest.fixture(autouse=True)
def _output_folder(tmp_path):
    (tmp_path / "out").mkdir()
