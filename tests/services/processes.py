"""Real servers for tests, each on 127.0.0.1 and stopped by its process id."""

import os
import socket
import subprocess
import sys
import time

import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(condition, seconds=120, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return result


def require(found, remedy):
    """A contributor may lack a service. CI may not."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(remedy)
    return found


def rejoinder_command(*arguments):
    return [sys.executable, "-m", "rejoinder_cli", *map(str, arguments)]


class Process:
    """A child that logs to a file, and can be started again after it is stopped."""

    def __init__(self, command, log, **options):
        self.command, self.log, self.options = [str(part) for part in command], log, options
        self.child = None

    def start(self):
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        return self

    def is_running(self):
        return self.child is not None and self.child.poll() is None

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, condition, seconds=120):
        def is_met():
            if met := condition():
                return met
            if not self.is_running():
                raise RuntimeError(f"{self.command} ended:\n{self.output()[-3000:]}")
            return False

        return wait_until(is_met, seconds, f"{self.log.stem} (see {self.log})")

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self, signal=15):
        if self.is_running():
            self.child.send_signal(signal)
            try:
                self.child.wait(30)
            except subprocess.TimeoutExpired:
                self.kill()
        return self.child and self.child.returncode

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
