import socket
import time
from contextlib import ExitStack, suppress
from urllib.request import urlopen

from tests.dashboard.browsing import serving
from tests.invented import feed


def test_it_stops_though_a_browser_connects_at_that_moment(tmp_path):
    feed("rejoinder.db")
    with ExitStack() as left_open, serving(tmp_path, "dashboard") as server:
        urlopen(server.url).close()
        server.child.terminate()
        with suppress(OSError):
            for _ in range(500):
                left_open.enter_context(socket.create_connection(("127.0.0.1", server.port)))
                time.sleep(0.0005)
        assert server.child.wait(30) == 0
