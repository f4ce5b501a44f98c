import subprocess
import sys
import threading
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from optiscope.server import Server


@pytest.fixture
def server(tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "my run #1 100%.optiscope").write_bytes(b"first")
    with Server(tmp_path / "my run #1 100%.optiscope") as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def get(server, path, **headers):
    with closing(HTTPConnection(*server.server_address)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read()


def path_of_file(server):
    return "/" + parse_qs(urlsplit(server.address).query)["open"][0]


def test_it_serves_the_site_and_the_file_as_it_grows(server, tmp_path):
    assert server.server_address[0] == "127.0.0.1"
    assert b"<optiscope-playground" in get(server, "/?open=x")[2]
    assert get(server, "/element.js")[:2] == (200, "text/javascript")
    assert get(server, path_of_file(server))[2] == b"first"
    (tmp_path / "my run #1 100%.optiscope").write_bytes(b"first, second")
    assert get(server, path_of_file(server))[2] == b"first, second"


def test_it_serves_nothing_else(server):
    folder, _, name = path_of_file(server).rpartition("/")
    others = [f"/{name}", f"{folder}/", f"{folder}/secret.txt", "/data/", "/offline-worker.js"]
    for path in [*others, "/../widget.js", "/%2e%2e/widget.js"]:
        assert get(server, path)[0] == 404, path
    assert get(server, path_of_file(server), Host="other.invalid")[0] == 403


def test_the_command_names_what_it_cannot_open(server, tmp_path):
    def refusal(*arguments):
        command = [sys.executable, "-m", "optiscope", "--no-browser", *map(str, arguments)]
        source = Path(__file__).parents[1] / "src"
        result = subprocess.run(command, cwd=source, capture_output=True, text=True, timeout=60)
        assert result.returncode == 2
        return result.stderr

    assert "missing.json" in refusal(tmp_path / "missing.json")
    assert tmp_path.name in refusal(tmp_path)
    assert "in use" in refusal(tmp_path / "secret.txt", "--port", server.server_port)
