import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from hixdr.errors import HixdrError
from hixdr.outputs.files import is_stream, private_file, write_private
from tests.conftest import ROOT


def test_only_the_owner_can_read_a_file_even_if_others_could_before(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    path.chmod(0o644)

    write_private(path, "new")

    assert path.read_text() == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_failed_run_leaves_the_old_file_and_its_own_error(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")

    with pytest.raises(FileNotFoundError, match="an input"), private_file(path) as file:
        file.write(b"half")
        raise FileNotFoundError("an input")

    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_link_stays_a_link(tmp_path):
    link = tmp_path / "latest"
    link.symlink_to("today")

    write_private(link, "new")

    assert link.is_symlink()
    assert (tmp_path / "today").read_text() == "new"


def test_a_pipe_is_written_into(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_private(pipe, "through")

        assert reader.read() == b"through"
    assert pipe.is_fifo()


def test_the_null_device_stays_a_device():
    assert is_stream(Path(os.devnull))  # Stop here rather than replace it.

    write_private(Path(os.devnull), "gone")

    assert Path(os.devnull).is_char_device()


def test_standard_output_keeps_its_order_when_redirected_to_a_file(tmp_path):
    program = (
        "from pathlib import Path; from hixdr.outputs.files import write_private;"
        "print('before'); write_private(Path('/dev/stdout'), 'file\\n'); print('after')"
    )
    with (tmp_path / "out").open("w") as out:
        subprocess.run([sys.executable, "-c", program], stdout=out, check=True, cwd=ROOT)

    assert (tmp_path / "out").read_text() == "before\nfile\nafter\n"


@pytest.mark.parametrize("name", ["missing/out", "file/out", "folder", "x" * 300], ids=lambda name: name[:12])
def test_an_unwritable_place_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()

    with pytest.raises(HixdrError, match="cannot be written") as caught:
        write_private(tmp_path / name, "text")

    assert str(caught.value).startswith(f"{tmp_path / name}: ")
