"""Random writes, rotations, partial reads and crashes: every record is given once, in its log's order."""

import gzip
import json
import os
import random

import pytest

from tests.inputs.live.following import append, record


class Writer:
    """Each rotation is a series of steps, and anything may happen between two of them."""

    def __init__(self, folder, chance):
        self.folder, self.chance = folder, chance
        self.live = self.target = folder / "eve.json"
        self.written, self.owed, self.rotations = 0, b"", 0
        self.steps = iter(())
        self.paused = False
        append(self.live, b"")

    def write(self):
        if self.paused:
            return
        count = self.chance.randint(1, 6)
        text = self.owed + b"".join(record(self.written + n, self.chance.choice([0, 9, 3000])) for n in range(count))
        self.written += count
        cut = self.chance.choice([len(text), len(text) - 1, self.chance.randrange(len(text))])
        append(self.target, text[:cut])
        self.owed = text[cut:]

    def end_line(self):
        if self.owed:
            append(self.target, self.owed)
        self.owed = b""

    def rotate(self):
        if next(self.steps, None) is None:
            self.rotations += 1
            way = self.chance.choice([self.rename, self.copy_and_truncate, self.hard_link])
            self.steps = way(self.folder / f"eve.json.{self.rotations}")

    def finish(self):
        list(self.steps)
        self.end_line()

    def rename(self, old):
        self.live.touch()
        self.target = self.live.rename(old)
        yield True
        self.end_line()
        self.target = self.live
        yield from self.compress(old)

    def hard_link(self, old):
        self.live.touch()
        old.hardlink_to(self.live)
        yield True
        self.end_line()
        self.live.unlink()
        yield from self.compress(old)

    def copy_and_truncate(self, old):
        self.live.touch()
        self.end_line()
        self.paused = True
        text = self.live.read_bytes()
        yield from self.in_halves(old, text)
        os.truncate(self.live, 0)
        if self.chance.random() < 0.5:
            os.truncate(self.live, len(text))  # a writer that keeps its offset
        self.paused = False
        yield from self.compress(old)

    def compress(self, old):
        yield True
        if self.chance.random() < 0.7:
            yield from self.in_halves(old.with_name(old.name + ".gz"), gzip.compress(old.read_bytes()))
            old.unlink()

    def in_halves(self, path, text):
        cut = self.chance.randint(0, len(text))
        for half in (text[:cut], text[cut:]):
            append(path, half)
            yield True


@pytest.mark.parametrize("named", ["", "eve.json"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("HIXDR_SEEDS", 15))))
def test_every_record_is_given_once_whatever_happens(follow, tmp_path, seed, named):
    chance = random.Random(seed)
    writer = Writer(tmp_path / "logs", chance)
    follower = follow(tmp_path / "logs" / named)
    logs = list(follower.source.poll())

    def poll():
        logs[:] = follower.source.poll()

    def read():
        if logs:
            follower.read(chance.choice(logs), chance.choice([50, 700, 1 << 20]))

    def crash():
        follower.start()
        logs.clear()

    acts = [writer.write, writer.rotate, poll, read, follower.commit, crash]
    for act in chance.choices(acts, [chance.randint(1, most) for most in (6, 6, 6, 12, 4, 2)], k=250):
        act()
    writer.finish()

    assert follower.drain() == list(range(writer.written))
    assert len(follower.lines) == writer.written
    for text in follower.texts.values():
        numbers = [json.loads(line)["flow_id"] for line in text.splitlines()]
        assert numbers == sorted(numbers)
    assert [problem for problem in follower.source.problems() if "does not exist yet" not in problem] == []
