import socket
import struct

import pytest
from zeroconf import DNSAddress, DNSIncoming, DNSService

from gazeserver_protocol.discovery import FoundServer, find_server, find_servers
from namespaces import two_hosts
from serving import serving

NAME = "Lab 3.1 Zürich"


@pytest.fixture(scope="module")
def lab():
    with two_hosts() as (host, other), serving("--lan", "--name", NAME, command=host.gazeserver) as server:
        with other.entered():
            find_server(NAME, 60)
        yield host, other, server


def test_a_server_is_found_by_name_in_any_case(lab):
    host, other, server = lab
    with other.entered():
        assert find_server(NAME.upper(), 60) == FoundServer(NAME, host.ip, server.port)
        assert f"{host.ip}:{server.port}" in [found.address for found in find_servers(2)]
        with pytest.raises(TimeoutError, match=r"no gazeserver named 'nobody'.*Zürich"):
            find_server("nobody", 2)
    with host.entered():
        assert find_server(NAME, 60).port == server.port


def test_a_one_shot_query_gets_the_port_and_the_address(lab):
    host, other, server = lab
    query = struct.pack("!6H", 7, 0, 1, 0, 0, 0) + b"\x0b_gazeserver\x04_tcp\x05local\0" + struct.pack("!2H", 12, 1)
    with other.entered(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as asker:
        asker.settimeout(30)
        asker.sendto(query, ("224.0.0.251", 5353))
        reply = DNSIncoming(asker.recv(9000))
    records = {type(record): record for record in reply.answers()}
    assert (reply.id, records[DNSService].port) == (7, server.port)
    assert socket.inet_ntoa(records[DNSAddress].address) == host.ip


def test_a_second_server_of_the_same_name_serves_under_another(lab, monitor_of):
    _, other, first = lab
    with serving("--lan", "--name", NAME, command=other.gazeserver) as second, other.entered():
        second.wait_for("another server has this name")
        assert (find_server(NAME, 60).port, find_server(f"{NAME}-2", 60).port) == (first.port, second.port)
        assert monitor_of(second).get("/api/status")["server"]["announced_as"] == f"{NAME}-2"


def test_a_server_that_cannot_announce_still_serves(monitor_of):
    with two_hosts() as (host, _), serving("--lan", "--name", "é" * 60, command=host.gazeserver) as server:
        server.wait_for("cannot be found by name")
        with host.entered():
            assert monitor_of(server).get("/api/status")["server"]["announced_as"] is None


def test_without_lan_nothing_is_announced():
    unanswered = pytest.raises(TimeoutError, match="block multicast")
    with two_hosts() as (host, other), serving(command=host.gazeserver), other.entered(), unanswered:
        find_server(socket.gethostname(), 2)


def test_a_server_that_moves_to_another_address_is_found_there():
    with two_hosts() as (host, other), serving("--lan", "--name", "laptop", command=host.gazeserver), other.entered():
        assert find_server("laptop", 60).host == host.ip
        host.run("ip", "-batch", "-", input="addr flush dev eth0\naddr add 10.55.0.9/24 dev eth0\n")
        assert find_server("laptop", 60).host == "10.55.0.9"
