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


class SlowLine:
    """Stands between a page and its server, and can make the server's answers late."""

    def __init__(self, page):
        self._page, self._held = page, None
        page.route_web_socket("**/_stcore/stream", self._connect)

    def _connect(self, browser):
        self._browser = browser
        browser.connect_to_server().on_message(self._pass_on)

    def _pass_on(self, message):
        (self._browser.send if self._held is None else self._held.append)(message)

    @contextmanager
    def holding_answers(self):
        self._held = []
        yield
        while self._held:
            self._browser.send(self._held.pop(0))
        self._held = None

    def wait_for(self, words):
        for _ in range(600):
            if any(words in message for message in self._held):
                return
            self._page.wait_for_timeout(100)
        raise TimeoutError(words)
