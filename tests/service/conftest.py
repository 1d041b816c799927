import pytest
import zmq

from namespaces import two_hosts


@pytest.fixture
def remote(monkeypatch):
    """Two hosts, with this test's ZeroMQ sockets on the second."""
    with two_hosts() as (host, headset), headset.entered():
        context = zmq.Context()
        monkeypatch.setattr(zmq.Context, "instance", lambda: context)
        yield host, headset
        context.destroy(linger=0)
