"""A real PostgreSQL server for a test: Debian's package, installed if missing, on a loopback port of its own."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest
from filelock import FileLock

USER = "attendb"


@dataclass(frozen=True)
class Server:
    port: int
    password: str

    def url(self, database="postgres", user=USER):
        """Without the password."""
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), password=self.password, autocommit=True)


def _installed():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(found[-1]).parent if found[-1] else None


def _programs():
    with FileLock(Path(tempfile.gettempdir()) / f"attendb-apt-{os.geteuid()}.lock"):
        if not _installed():
            if os.geteuid() != 0 or not shutil.which("apt-get"):
                pytest.skip(
                    "PostgreSQL is missing, and installing it takes root on Debian: apt-get install postgresql"
                )
            apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300"]
            environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run([*apt, "update"], check=True, env=environment)
            subprocess.run(
                [*apt, "install", "-y", "--no-install-recommends", "postgresql"], check=True, env=environment
            )
    return _installed()


@contextmanager
def server():
    programs = _programs()
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    password = f"{secrets.token_hex(8)} p@ss/&%'"
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        data, secret = Path(folder) / "data", Path(folder) / "password"
        secret.write_text(password)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(secret, owner)

        def call(program, *arguments):
            command = [programs / program, "-D", data, *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        call(
            "initdb",
            "-U",
            USER,
            "--pwfile",
            secret,
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "--no-sync",
        )
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        options = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        call("pg_ctl", "-w", "-l", Path(folder) / "log", "-o", options, "start")
        try:
            yield Server(port, password)
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")
