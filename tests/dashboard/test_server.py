import re
import socket
from urllib.request import urlopen

from tests.dashboard.browsing import serving
from tests.invented import feed


def test_it_stops_quietly_though_a_browser_leaves_its_connection_hanging(tmp_path):
    feed("rejoinder.db")
    with socket.socket() as browser, serving(tmp_path, "dashboard") as server:
        script = re.search(r"/static/js/index[^\"]+", urlopen(server.url).read().decode())[0]
        browser.connect(("127.0.0.1", server.port))
        browser.sendall(f"GET {script} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode() * 100)
        assert browser.recv(12) == b"HTTP/1.1 200"  # and it reads no more
        server.wait_for(lambda: urlopen(f"{server.url}{script}").read())
    assert "graceful shutdown exceeded" in server.output()
