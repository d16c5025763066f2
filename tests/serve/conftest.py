import http.client
import json
import shutil
import socket
import threading
from contextlib import ExitStack, closing

import pytest

from minicontiguard.serve import Application
from minicontiguard.serve.access import KEY_VARIABLE
from minicontiguard.serve.server import Server


class Site:
    """A client of one of our servers on the loopback interface."""

    def __init__(self, port, app=None):
        self.port, self.app, self.url = port, app, f"http://127.0.0.1:{port}"

    def ask(self, path, body=None, **headers):
        """The status, and the body: parsed if it is JSON."""
        content = json.dumps(body) if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers)
            reply = connection.getresponse()
            parse = json.loads if reply.headers["Content-Type"] == "application/json" else bytes
            return reply.status, parse(reply.read())

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=30)

    def raw(self, request):
        with self.connect() as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()


@pytest.fixture(autouse=True)
def no_key_or_proxy(monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def site_at():
    return Site


@pytest.fixture
def host():
    """Put an application on a port, until the test ends."""
    with ExitStack() as stack:

        def start(app):
            server = stack.enter_context(Server(app, "127.0.0.1", 0))
            threading.Thread(target=server.serve_forever, args=(0.005,)).start()
            stack.callback(server.shutdown)
            return Site(server.server_port, app)

        yield start


@pytest.fixture(scope="session")
def app(run):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(KEY_VARIABLE, raising=False)
        return Application(run)


@pytest.fixture
def site(host, app):
    return host(app)


@pytest.fixture
def variant(run, tmp_path):
    """Copy the model under another id, with changes to its manifest."""

    def copy(name, **changes):
        manifest = shutil.copytree(run / "model", tmp_path / name) / "detector.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"id": name} | changes))
        return manifest.parent

    return copy


@pytest.fixture
def point(tmp_path):
    """Move the link `current` to a folder, in one step."""

    def move(folder):
        (tmp_path / "next").symlink_to(folder)
        return (tmp_path / "next").replace(tmp_path / "current")

    return move
