import http.client
import json
import socket
import threading
import time
from contextlib import ExitStack, closing

import pytest

from minicontiguard import Detector
from minicontiguard.serve import Application, current, server
from minicontiguard.serve.access import KEY_VARIABLE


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


@pytest.fixture(autouse=True)
def quick_clocks(monkeypatch):
    monkeypatch.setattr(server, "TICK", 0.005)
    monkeypatch.setattr(current, "POLL_INTERVAL", 0.01)


@pytest.fixture
def wait_until():
    def wait(condition):
        for _ in range(6000):
            if condition():
                return
            time.sleep(0.01)
        pytest.fail("it never came true")

    return wait


@pytest.fixture
def site_at():
    return Site


@pytest.fixture
def host():
    """Put an application on a port, until the test ends."""
    with ExitStack() as stack:

        def start(app):
            listening = server.Server(app, "127.0.0.1", 0)
            thread = threading.Thread(target=listening.run)
            thread.start()
            stack.callback(app.close)
            stack.callback(thread.join)
            stack.callback(listening.stop)
            return Site(listening.port, app)

        yield start


@pytest.fixture
def site(host, run):
    return host(Application(run))


@pytest.fixture
def scripted(monkeypatch):
    """Texts put in this dictionary get the assessment beside them, in the place of the test model's."""
    script, assess = {}, Detector.assess

    def assess_by_script(self, texts, **options):
        return [script.get(text, found) for text, found in zip(texts, assess(self, texts, **options), strict=True)]

    monkeypatch.setattr(Detector, "assess", assess_by_script)
    return script


@pytest.fixture
def variant(detector, tmp_path):
    """Copy the model with other thresholds, and so under another id."""

    def copy(name, **thresholds):
        detector.save_copy(tmp_path / name, thresholds)
        return tmp_path / name

    return copy


@pytest.fixture
def point(tmp_path):
    """Move the link `current` to a folder, in one step."""

    def move(folder):
        (tmp_path / "next").symlink_to(folder)
        return (tmp_path / "next").replace(tmp_path / "current")

    return move
