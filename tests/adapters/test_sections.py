from dataclasses import replace

from hixdr import schema
from hixdr.adapters.sections import Splitter, parse
from tests.inputs.logs import conn, tsv


def test_a_log_can_be_taken_up_where_it_was_left():
    *earlier, last = tsv("conn", conn(), conn(5, orig_pkts=77)).encode().splitlines(keepends=True)
    splitter = Splitter(log=3)
    list(splitter.feed(b"".join(earlier)))

    (event,) = parse(replace(splitter).feed(last)).events().to_dicts()

    assert event["source.packets"] == 77
    assert schema.split_origin(event["hixdr.origin"]) == (3, 8)
