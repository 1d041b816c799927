import subprocess
import sys

import msgpack
import pytest
import zmq

from gazeserver.service.pairing import GUESSES_PER_ADDRESS_MINUTE, GUESSES_PER_HOUR, Pairing
from gazeserver_protocol import messages as m
from gazeserver_protocol.client import Client
from gazeserver_protocol.codec import ProtocolError, encode
from gazeserver_protocol.keys import KeyStore, prove
from namespaces import two_hosts
from serving import GAZESERVER, dealer, error_after, gaze, looks_and_clicks, serving


def code_of_refusal(call, *arguments):
    with pytest.raises(ProtocolError) as caught:
        call(*arguments)
    return caught.value.error.code


def test_a_code_works_once_and_its_key_outlives_the_server(state_dir):
    pairing = Pairing(state_dir)
    code = pairing.code
    key = pairing.pair("a", "here", f" {code[:3]}-{code[3:]} ")
    assert code_of_refusal(pairing.pair, "b", "here", code) == "wrong_code"
    restarted = Pairing(state_dir)
    assert restarted.server_id == pairing.server_id
    restarted.verify("a", "nonce", prove(key, "nonce", "a"))
    assert code_of_refusal(restarted.verify, "a", "another", prove(key, "nonce", "a")) == "unknown_device"
    assert code_of_refusal(restarted.verify, "b", "nonce", prove(key, "nonce", "b")) == "unknown_device"
    if sys.platform != "win32":
        assert {path.stat().st_mode & 0o077 for path in state_dir.rglob("*")} == {0}


def test_guesses_are_limited_for_each_address_and_in_all(state_dir):
    now_s = 0.0
    pairing = Pairing(state_dir, lambda: now_s)
    for _ in range(GUESSES_PER_ADDRESS_MINUTE):
        assert code_of_refusal(pairing.pair, "a", "guesser", "wrong") == "wrong_code"
    assert code_of_refusal(pairing.pair, "a", "guesser", pairing.code) == "too_many_guesses"
    assert pairing.pair("b", "honest", pairing.code)
    now_s = 61.0
    codes = [code_of_refusal(pairing.pair, "a", f"address {n}", "wrong") for n in range(100)]
    assert codes.count("wrong_code") == GUESSES_PER_HOUR - GUESSES_PER_ADDRESS_MINUTE
    now_s = 3700.0
    assert pairing.pair("a", "guesser", pairing.code)


def test_a_default_server_cannot_be_reached_from_another_host():
    with two_hosts() as (host, headset), serving(command=host.gazeserver) as server:
        ports = server.port, server.monitor_url.rstrip("/").rpartition(":")[2]
        knock = "import socket, sys; print(socket.socket().connect_ex((sys.argv[1], int(sys.argv[2]))))"
        assert [headset.python(knock, host.ip, port).strip() for port in ports] == ["111", "111"]  # refused


@pytest.fixture
def lan(state_dir, remote):
    host, _ = remote
    with serving("--lan", "--state-dir", state_dir, command=host.gazeserver) as server:
        yield server, f"{host.ip}:{server.port}"


def test_a_device_pairs_once_and_can_be_revoked(lan, tmp_path):
    server, address = lan
    headset = {"device_id": "quest", "keys": KeyStore(tmp_path / "keys")}
    assert code_of_refusal(Client(address, **headset).__enter__) == "unknown_device"
    assert code_of_refusal(Client(address, **headset, code="no").__enter__) == "wrong_code"
    with Client(address, **headset, code=server.code) as client:
        assert client.ask(gaze(0))[-1].valid
    with Client(address, **headset) as client:
        assert "'quest'  paired" in subprocess.check_output([*GAZESERVER, "devices"], text=True)
        subprocess.run([*GAZESERVER, "devices", "--revoke", "quest"], check=True)
        assert code_of_refusal(client.receive) == "revoked"
    assert code_of_refusal(Client(address, **headset).__enter__) == "unknown_device"


def test_an_unpaired_client_gets_and_changes_nothing(lan, tmp_path):
    server, address = lan
    with Client(address, device_id="quest", code=server.code, keys=KeyStore(tmp_path)) as owner:
        for message in looks_and_clicks(6):
            owner.ask(message)
        with dealer(address) as stranger:
            asks = [m.ResetCalibration(t=9), gaze(999), m.Ping(t=0), m.ProfileRequest(t=0, action="save", name="x")]
            sent = [m.Pair(code="0"), *asks, owner.conversation.hello, *asks, m.Proof(mac="0" * 64), *asks]
            for message in sent:
                stranger.send(encode(message))
            got = [msgpack.unpackb(stranger.recv())["type"] for _ in sent]
            stranger.send(encode(m.Goodbye()))
            assert error_after(owner, 300) < 0.7
            assert set(got) == {"error", "challenge"} and not stranger.poll(200, zmq.POLLIN)


def test_a_departed_clients_routing_id_is_worth_nothing(lan):
    server, address = lan
    with dealer(address, routing_id=b"quest") as owner:
        owner.send(encode(m.Hello(protocol=1, device_id="quest", session_id="run")))
        owner.send(encode(m.Pair(code=server.code)))
        assert [msgpack.unpackb(owner.recv())["type"] for _ in range(3)] == ["challenge", "paired", "welcome"]
    for _ in range(20):  # until libzmq has let go of the id
        with dealer(address, routing_id=b"quest") as stranger:
            stranger.send(encode(gaze(0)))
            if stranger.poll(500):
                assert msgpack.unpackb(stranger.recv())["code"] == "hello_required"
                return
    pytest.fail("the stranger was never answered")
