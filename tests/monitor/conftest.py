import http.client
import json
import time
import uuid
from contextlib import closing
from urllib.parse import urlencode, urlsplit

import pytest

from gazeserver_protocol.client import Client
from serving import serving


class Monitor:
    """A running server's monitor, as a study script sees it."""

    def __init__(self, server, host="127.0.0.1"):
        self.server, self.host, self.port = server, host, urlsplit(server.monitor_url).port

    def request(self, method, path, body=None, **headers):
        with closing(http.client.HTTPConnection(self.host, self.port, timeout=60)) as connection:
            connection.request(method, path, body, {name.replace("_", "-"): value for name, value in headers.items()})
            response = connection.getresponse()
            response.text = response.read().decode()
            return response

    def get(self, path, **query):
        response = self.request("GET", f"{path}?{urlencode(query)}")
        assert response.status == 200, response.text
        return json.loads(response.text)

    def act(self, action, expect=200, **fields):
        response = self.request("POST", f"/api/{action}", json.dumps(fields), Content_Type="application/json")
        assert response.status == expect, response.text
        return json.loads(response.text)

    def wait_until(self, key, holds):
        deadline = time.monotonic() + 30
        while not holds(detail := self.get("/api/headset", headset=key)):
            assert time.monotonic() < deadline, detail
            time.sleep(0.05)
        return detail


@pytest.fixture(scope="session")
def monitor_of():
    return Monitor


@pytest.fixture(scope="session")
def monitor():
    """Shared, so a test keeps to its own headsets. The budget is wide, so that a busy machine sheds nothing."""
    with serving("--budget-ms", 60_000) as server:
        yield Monitor(server)


@pytest.fixture
def headset(monitor):
    key = f"quest-{uuid.uuid4().hex[:8]}"
    with Client(monitor.server.address, device_id=key, participant="P01", timeout_s=60) as client:
        client.key = key
        client.play = lambda messages: [reply for message in messages for reply in client.ask(message)]
        yield client
