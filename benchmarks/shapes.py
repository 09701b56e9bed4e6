"""Zeek logs of the shapes that make a tool collapse. Each is a million records of one day.

`python benchmarks/shapes.py SHAPE FOLDER SEED` writes one.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

RECORDS = 1_000_000
_MIDNIGHT, _DAY = 1_767_225_600, 86_400
_INSIDE, _OUTSIDE = 10 << 24, 20 << 24

Dice = np.random.Generator


def addresses(folder: Path, dice: Dice) -> None:
    """One host knocks at each within an hour, and none answers."""
    targets = _OUTSIDE + dice.permutation(RECORDS)
    knocks = _ends(dice, np.full(RECORDS, _INSIDE + 9), targets, 445, 3600)
    knocks = knocks.with_columns(
        conn_state=pl.lit("S0"), history=pl.lit("S"), orig_pkts=1, orig_ip_bytes=60, resp_pkts=0
    )
    _write(folder, "conn", knocks)


def domains(folder: Path, dice: Dice) -> None:
    """Fifty hosts look up each once, and half of them exist."""
    lookups = _ends(dice, _INSIDE + 9 + dice.integers(50, size=RECORDS), np.full(RECORDS, _INSIDE + 1), 53, _DAY)
    lookups = lookups.with_columns(
        proto=pl.lit("udp"),
        query=pl.Series([f"{number:x}.com" for number in dice.integers(1 << 60, size=RECORDS)]),
        qtype_name=pl.lit("A"),
        rcode_name=pl.Series(dice.choice(["NOERROR", "NXDOMAIN"], RECORDS)),
    )
    _write(folder, "dns", lookups)


def files(folder: Path, dice: Dice) -> None:
    """The browsing of 200 hosts, rotated every hundred records."""
    for number, part in enumerate(_browsing(dice, 200).iter_slices(RECORDS // 10_000)):
        _write(folder, f"conn.{number:05}", part)


def hosts(folder: Path, dice: Dice) -> None:
    _write(folder, "conn", _browsing(dice, 100_000))


def _browsing(dice: Dice, clients: int) -> pl.DataFrame:
    """A few servers are popular, and most are not."""
    sources, servers = _INSIDE + dice.integers(clients, size=RECORDS), _OUTSIDE + dice.zipf(1.3, RECORDS) % 50_000 * 97
    asked, replied = (dice.lognormal(mean, 1.5, RECORDS).astype(int) + 300 for mean in (7, 9))
    return _ends(dice, sources, servers, 443, _DAY).with_columns(
        service=pl.lit("ssl"),
        duration=dice.exponential(5, RECORDS),
        conn_state=pl.lit("SF"),
        history=pl.lit("ShADadFf"),
        orig_pkts=asked // 500 + 5,
        orig_ip_bytes=asked,
        resp_pkts=replied // 1400 + 5,
        resp_ip_bytes=replied,
    )


def _ends(dice: Dice, sources: np.ndarray, destinations: np.ndarray, port: int, seconds: int) -> pl.DataFrame:
    def spelled(numbers: np.ndarray) -> pl.Series:
        octets = pl.DataFrame({str(bits): numbers >> bits & 255 for bits in (24, 16, 8, 0)})
        return octets.select(pl.concat_str(pl.all(), separator=".")).to_series()

    columns = {
        "ts": _MIDNIGHT + np.sort(dice.uniform(0, seconds, RECORDS)),
        "id.orig_h": spelled(sources),
        "id.orig_p": dice.integers(32_768, 61_000, RECORDS),
        "id.resp_h": spelled(destinations),
        "id.resp_p": port,
    }
    return pl.DataFrame(columns).with_columns(proto=pl.lit("tcp"))


def _write(folder: Path, name: str, records: pl.DataFrame) -> None:
    with (folder / f"{name}.log").open("wb") as log:
        log.write("\t".join([f"#path\t{name.partition('.')[0]}\n#fields", *records.columns]).encode() + b"\n")
        records.write_csv(log, separator="\t", include_header=False, float_precision=6)


if __name__ == "__main__":
    shape, folder, seed = sys.argv[1:]
    write = {one.__name__: one for one in (addresses, domains, files, hosts)}[shape]
    write(Path(folder), np.random.default_rng(int(seed)))
