"""Keeping LSL on this machine."""

import os
import uuid
from pathlib import Path

_CONFIG = """\
[ports]
IPv6 = disable
PortRange = {ports}
[multicast]
ResolveScope = machine
MachineAddresses = {{127.0.0.1}}
AddressesOverride = {{127.0.0.1}}
Interfaces = {{127.0.0.1}}
ListenAddress = 127.0.0.1
[lab]
KnownPeers = {{127.0.0.1}}
SessionID = {session}
[log]
level = -3
"""


def confine_lsl(folder: Path, ports: int = 128) -> None:
    """This process and its children then see only each other's streams. Call it before liblsl is first used.

    Without multicast, only a stream on one of `ports` ports can be found.
    """
    path = folder / "lsl_api.cfg"
    path.write_text(_CONFIG.format(ports=ports, session=uuid.uuid4().hex), encoding="utf-8")
    os.environ["LSLAPICFG"] = str(path)
