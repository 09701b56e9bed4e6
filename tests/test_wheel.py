import os
import shutil
import subprocess
import sys
import zipfile

from tests.conftest import ROOT


def test_the_wheel_holds_every_file_of_the_package_and_scans_outside_the_checkout(tmp_path):
    source, unpacked = tmp_path / "source", tmp_path / "unpacked"
    for folder in ("hixdr", "rules"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)

    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)

    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert set(wheel.namelist()) >= {f"hixdr/{name}" if name.startswith("rules") else name for name in wanted}
        wheel.extractall(unpacked)
    program = "import hixdr.cli; print(hixdr.cli.__file__); hixdr.cli.main()"
    printed = subprocess.check_output(
        [sys.executable, "-c", program, "scan", ROOT / "examples"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(unpacked)},
        text=True,
    )
    assert printed.startswith(str(unpacked))
    assert "1 incident of medium severity or above" in printed
