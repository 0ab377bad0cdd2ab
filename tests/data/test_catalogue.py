import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from assay.data import catalogue
from assay.data.loading import load
from assay.errors import Mistake

CONTENT = b"x,y\n" + b"1,2\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        if self.path == "/silent":
            return
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"/cut": CONTENT[:99], "/changed": CONTENT[::-1]}.get(self.path, CONTENT))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.asked, server.address = 0, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server):
    file = Path("downloads/a.csv").resolve()
    for _ in range(2):
        assert catalogue.download(f"{server.address}/whole", file, SHA256).read_bytes() == CONTENT
    assert server.asked == 1


@pytest.mark.parametrize("fault", ["cut", "changed", "gone", "silent"])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, fault):
    file, url = Path("downloads/a.csv").resolve(), f"{server.address}/{fault}"
    with pytest.raises(Mistake) as raised:
        catalogue.download(url, file, SHA256)
    assert url in str(raised.value) and f"save it as {file}" in str(raised.value)
    assert not list(file.parent.glob("*"))


def test_an_edited_copy_is_not_replaced(server, write):
    file = write("a.csv", "mine")
    with pytest.raises(Mistake, match="differs from the published file"):
        catalogue.download(f"{server.address}/whole", file, SHA256)
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        *[("iris", 150), ("wine", 178), ("breast_cancer", 569), ("diabetes", 442)],
        *[("digits", 1797), ("auto_mpg", 398), ("china_gdp", 55), ("world_economy", 15150)],
    ],
)
def test_data_that_needs_no_download(name, rows):
    data = load({"name": name}, 0)
    assert len(data.table) == rows
    assert {data.target, *data.units} <= {None, *data.table}
