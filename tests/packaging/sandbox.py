"""A throwaway copy of this Debian system, with no network.

It is an overlay in namespaces of its own, so its accounts, /etc, firewall and processes end with the test.
"""

import shutil
import subprocess
from pathlib import Path

_MAKE = """
set -eu
mount -t tmpfs tmpfs "$1" && cd "$1" && mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
mount -t proc proc root/proc
for folder in run tmp dev; do mount -t tmpfs tmpfs root/$folder; done
for device in null zero urandom; do touch root/dev/$device; mount --bind /dev/$device root/dev/$device; done
ip link set lo up
touch root/run/sandbox
exec chroot root sh -c 'echo made; (exec cat) <&0; :'
"""
_PATH = "/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin"


def can_be_made():
    if not all(map(shutil.which, ("dpkg-deb", "systemd-sysusers", "nft", "ip", "/usr/bin/python3"))):
        return False
    return subprocess.run(["unshare", "--mount", "--net", "true"], capture_output=True).returncode == 0


class Sandbox:
    def __init__(self, folder):
        folder.mkdir()
        namespaces = ["--mount", "--net", "--pid", "--fork", "--kill-child"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._holder = subprocess.Popen(["unshare", *namespaces, "sh", "-c", _MAKE, "sh", folder], **pipes)
        assert self._holder.stdout.readline() == b"made\n"
        self._pid = Path(f"/proc/{self._holder.pid}/task/{self._holder.pid}/children").read_text().strip()
        self.root = Path("/proc", self._pid, "root")
        assert (self.root / "run/sandbox").exists() and not Path("/run/sandbox").exists()

    def run(self, script, status=0):
        """What the shell script printed."""
        enter = [shutil.which("nsenter"), "--target", self._pid, "--mount", "--net", "--pid", "--root", "--wd"]
        guarded = f"test -e /run/sandbox || exit 99\n{script}"
        ran = subprocess.run(
            [*enter, "sh", "-ec", guarded], env={"PATH": _PATH}, capture_output=True, text=True, timeout=900
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return ran.stdout + ran.stderr * bool(status)

    def close(self):
        self._holder.communicate()
