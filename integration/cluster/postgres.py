"""PostgreSQL, with a password and logical replication."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import install
from credentials import Credentials
from process import Launch, Process
from settings import LOOPBACK, USER
from system import run, write

NAMES = ("postgres", "postgres2", "postgres3")
DATABASE = "postgres"
# PostgreSQL refuses to run as root.
ACCOUNT = "nobody" if os.geteuid() == 0 else None


def server(process: Process, credentials: Credentials) -> Launch:
    programs, port = install.postgres(), str(process.settings.port(process.name))
    install.jdbc()
    data = home(process) / "data"
    if not data.exists():
        initialize(programs, data, credentials.password)
    if not process.pid():
        # After a kill it names a pid that may be a zombie's or another program's, and stops the server from starting.
        (data / "postmaster.pid").unlink(missing_ok=True)
    command = [str(programs / "postgres"), "-D", str(data), "-h", LOOPBACK, "-p", port]
    for setting in (
        "unix_socket_directories=",
        "wal_level=logical",
        "shared_buffers=64MB",
        "timezone=UTC",
        "wal_retrieve_retry_interval=100ms",
    ):
        command += ["-c", setting]
    probe = [str(programs / "pg_isready"), "--quiet", "--host", LOOPBACK, "--port", port, "--username", USER, "--dbname", DATABASE]
    return Launch(command, [process.name], lambda: subprocess.call(probe) == 0, account=ACCOUNT)


def home(process: Process) -> Path:
    """Returns a folder that the server may write. Another account cannot enter the cluster's, which then only links to it."""
    link = process.folder / "home"
    if not link.exists():
        process.folder.mkdir(exist_ok=True)
        if ACCOUNT:
            outside = tempfile.mkdtemp(prefix="weir-postgres-", dir="/var/tmp")
            shutil.chown(outside, ACCOUNT)
            link.unlink(missing_ok=True)
            link.symlink_to(outside)
        else:
            link.mkdir()
    return link.resolve()


def initialize(programs: Path, data: Path, password: str) -> None:
    fresh, secret = data.with_suffix(".new"), write(data.parent / "password", password)
    secret.chmod(0o644)
    shutil.rmtree(fresh, ignore_errors=True)
    options = ["--username", USER, "--auth", "scram-sha-256", "--encoding", "UTF8", "--no-locale", "--no-sync"]
    run(programs / "initdb", "--pgdata", fresh, "--pwfile", secret, *options, cwd=data.parent, account=ACCOUNT)
    secret.unlink()
    fresh.rename(data)


def clean(process: Process) -> None:
    """Deletes the data, which may be outside the cluster's folder."""
    shutil.rmtree((process.folder / "home").resolve(), ignore_errors=True)
