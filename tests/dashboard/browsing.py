"""A dashboard in a process of its own, and a user's hands on it."""

from contextlib import contextmanager

from tests.services.processes import Process, free_port, is_listening, rejoinder_command


@contextmanager
def serving(tmp_path, *arguments):
    port = free_port()
    with Process(rejoinder_command(*arguments, "--port", port), tmp_path / "server.log") as server:
        server.wait_for(lambda: is_listening(port))
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        yield server
        assert server.stop() == 0
    assert "Traceback" not in server.output()


def pick(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("combobox", name=label).fill(option)
    page.get_by_role("option", name=option).click()
