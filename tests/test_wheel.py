"""hixdr as pip installs it: outside the checkout, with no torch, no network and no data folder."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile

import pytest

from tests.conftest import ROOT, require
from tests.install.machines import EVERYTHING, contents, make_root

FOLDERS = {"hixdr": "hixdr", "rules": "hixdr/rules", "plugins": "hixdr/plugins"}


def run(*words, **more):
    ran = subprocess.run(list(map(str, words)), capture_output=True, text=True, **more)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture
def source(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "source" / folder, True, shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "source")
    return tmp_path / "source"


def test_a_wheel_and_a_git_url_hold_every_file_and_work_offline(source, hixdr, tmp_path):
    require(subprocess.run(["unshare", "--net", "true"]).returncode == 0, "the right to make network namespaces")
    wanted = {
        f"{place}/{path.relative_to(source / folder)}": path.read_bytes()
        for folder, place in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    run("git", "init", source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=source)
    # By way of the source archive, which must be whole too.
    run(sys.executable, "-m", "build", "--no-isolation", source)
    [wheel] = source.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted.keys()

    home = tmp_path / "environment"
    venv.create(home, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin/python"]
    shutil.copytree(ROOT / "examples", tmp_path / "logs")
    expected, set_up = hixdr("scan", tmp_path / "logs", "--format", "json").incidents, []

    def offline(*words):
        bare = {"PATH": os.defpath, "HOME": str(tmp_path)}
        return run(shutil.which("unshare"), "--net", home / "bin/hixdr", *words, cwd=tmp_path, env=bare)

    for origin in (wheel, f"git+{source.as_uri()}"):
        run(*pip, "install", "--no-compile", origin)
        [packages] = home.glob("lib/*/site-packages")
        assert not (packages / "torch").exists()
        assert [name for name, content in wanted.items() if (packages / name).read_bytes() != content] == []

        found = offline("scan", tmp_path / "logs", "--format", "json", "--report", "report.html", "--state", "state")
        assert [json.loads(line)["id"] for line in found.splitlines()] == [one["id"] for one in expected] != []
        root = make_root(tmp_path / "root")
        for tool, options in EVERYTHING.items():
            offline("install", tool, "--root", root, *options)
        for script in ("integrations/custom-hixdr", "active-response/bin/hixdr-respond"):
            assert (root / "var/ossec" / script).stat().st_mode & 0o110 == 0o110
        set_up.append(contents(root, but=["var/lib/hixdr-install"]))

        run(*pip, "uninstall", "--yes", "hixdr")
        for made in (root, tmp_path / "state"):
            shutil.rmtree(made)

    assert set_up[0] == set_up[1]
