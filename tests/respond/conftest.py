import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from hixdr.respond import measures
from tests.conftest import require
from tests.respond import network
from tests.respond.site import Site


@pytest.fixture
def make_network():
    require(network.can_be_made(), "Suricata, nftables, ethtool or the right to make network namespaces")
    with ExitStack() as stack:

        def make(routed):
            made = network.Network(Path(stack.enter_context(tempfile.TemporaryDirectory())), routed)
            stack.callback(made.close)
            return made

        yield make


@pytest.fixture
def site(tmp_path):
    made = Site(tmp_path)
    yield made
    made.store.close()


@pytest.fixture(autouse=True)
def machine_with_no_addresses(monkeypatch):
    """Whoever runs the tests may well live on the documentation networks that they use."""
    monkeypatch.setattr(measures, "_NET", Path("/nonexistent"))
    monkeypatch.setattr(measures, "_RESOLVER_FILES", ())
