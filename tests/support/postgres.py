"""A real PostgreSQL server for a test: Debian's package, on a loopback port of its own."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from support.debian import program

USER = "attendb"


@dataclass(frozen=True)
class Server:
    port: int
    password: str
    pid: int

    @contextmanager
    def frozen(self):
        """Inside, the server takes connections but never answers them."""
        os.kill(self.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.pid, signal.SIGCONT)

    def url(self, database="postgres", user=USER):
        """Without the password."""
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        return psycopg.connect(self.url(database), password=self.password, autocommit=True)


def _installed():
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    return Path(found[-1]).parent if found[-1] else None


@contextmanager
def server():
    programs = program(_installed(), "postgresql")
    owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    password = f"{secrets.token_hex(8)} p@ss/&%'"
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        data, secret = Path(folder) / "data", Path(folder) / "password"
        secret.write_text(password)
        if owner:
            shutil.chown(folder, owner)
            shutil.chown(secret, owner)

        def call(name, *arguments):
            command = [programs / name, "-D", data, *arguments]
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
            yield Server(port, password, int((data / "postmaster.pid").read_text().split()[0]))
        finally:
            call("pg_ctl", "-w", "-m", "immediate", "stop")
