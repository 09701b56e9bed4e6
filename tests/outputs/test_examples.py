import ipaddress
import re

from tests.conftest import ROOT
from tests.make_examples import example_files

EXAMPLES = ROOT / "examples"


def test_the_folder_holds_exactly_what_the_generator_writes():
    found = {path.relative_to(EXAMPLES).as_posix(): path.read_text() for path in EXAMPLES.rglob("*") if path.is_file()}
    expected = example_files()

    assert found.keys() == expected.keys()
    assert [name for name in expected if found[name] != expected[name]] == []


def test_the_examples_name_no_real_address():
    allowed = [
        ipaddress.ip_network(net) for net in ("10.20.0.0/16", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24")
    ]

    addresses = set(re.findall(r"\b\d+\.\d+\.\d+\.\d+\b", "".join(example_files().values())))

    assert len(addresses) > 100
    assert [each for each in addresses if not any(ipaddress.ip_address(each) in net for net in allowed)] == []
