"""A throwaway PostgreSQL server."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.services.processes import Process, free_port

REMEDY = "PostgreSQL's server is not installed (Debian: apt-get install postgresql)"


def find_programs():
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return initdb and Path(initdb).resolve().parent


class Postgres:
    def __init__(self, programs):
        self.port, self.password = free_port(), secrets.token_hex(12)
        self._programs = programs
        self._folder = Path(tempfile.mkdtemp(prefix="rejoinder-postgres-"))
        # The server refuses to run as root.
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}
        settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"}
        command = [programs / "postgres", "-D", "data", "-p", self.port]
        command += [f"--{name}={value}" for name, value in settings.items()]
        self._server = Process(command, self._folder / "postgres.log", cwd=self._folder, **self._as)

    @property
    def pid(self):
        return self._server.child.pid

    def url(self, database="postgres"):
        return f"postgresql://rejoinder:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{secrets.token_hex(6)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        probe = [self._programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        self._server.start().wait_for(lambda: subprocess.run(probe).returncode == 0)

    def stop(self):
        self._server.stop(signal.SIGINT)

    def __enter__(self):
        (self._folder / "password").write_text(self.password)
        if self._as:
            shutil.chown(self._folder, **self._as)
        options = "-D data -U rejoinder --pwfile password -A scram-sha-256 -E UTF8 --locale C -N"
        command = [self._programs / "initdb", *options.split()]
        subprocess.run(command, cwd=self._folder, check=True, capture_output=True, **self._as)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)
