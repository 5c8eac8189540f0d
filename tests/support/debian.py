"""Programs that the tests need from Debian's packages."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock


def program(find, package):
    """What `find()` gives, after installing `package` if it gave nothing."""
    with FileLock(Path(tempfile.gettempdir()) / f"attendb-apt-{os.geteuid()}.lock"):
        if not find():
            if os.geteuid() != 0 or not shutil.which("apt-get"):
                pytest.skip(
                    f"{package} is missing, and installing it takes root on Debian: apt-get install {package}"
                )
            apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
            environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run([*apt, "update"], check=True, env=environment)
            subprocess.run(
                [*apt, "install", "-y", "--no-install-recommends", package], check=True, env=environment
            )
    return find()
