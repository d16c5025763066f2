import pytest
from loopback import blob_id, serving

from minicontiguard.errors import UserError
from minicontiguard.system import downloads
from minicontiguard.system.waiting import ATTEMPTS

CONTENT = b"text,label\n"


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(downloads.time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def download(tmp_path, monkeypatch):
    """Download a file from a host that first answers 429 with each of these headers."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def after(*rate_limits):
        with serving() as host:
            host.files, host.rate_limits = {"/file": CONTENT}, list(rate_limits)
            downloads.download(host.url + "/file", tmp_path / "file", blob_id(CONTENT))
        return (tmp_path / "file").read_bytes()

    return after


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(download, waits, capsys):
    assert download({"Retry-After": "7"}, {"Retry-After": "Mon, 01 Jan 2001 00:00:00 GMT"}) == CONTENT
    assert waits == [7, 0] and "waiting 7 s" in capsys.readouterr().err


def test_without_a_usable_retry_after_the_waits_grow_and_end(download, waits):
    with pytest.raises(UserError, match="429; try again later"):
        download({"Retry-After": "soon"}, *[{}] * ATTEMPTS)
    assert len(waits) == ATTEMPTS - 1 and waits == sorted(waits) and 60 <= sum(waits) <= 120


def test_a_very_long_wait_is_left_to_the_user(download, waits):
    with pytest.raises(UserError, match="429; try again later"):
        download({"Retry-After": "3600"})
    assert waits == []
