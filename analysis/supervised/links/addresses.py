"""Where the site may fetch from. Posts are strangers' text, so a link must never reach a private network."""

from collections.abc import Callable
from ipaddress import IPv6Address, ip_address, ip_network

Rule = Callable[[str, int], bool]
"""Takes a numeric address and a port, and says whether a connection to them is allowed."""

WEB_PORTS = (80, 443)
_GLOBAL_UNICAST = ip_network("2000::/3")
_NOT_THE_WEB = tuple(
    ip_network(block)
    for block in (
        "168.63.129.16/32",  # Azure's host services, on an address that counts as public
        "192.0.0.0/24",  # protocol assignments, which older Pythons call global
        "192.88.99.0/24",  # 6to4 relays
        "2001::/23",  # protocol assignments, among them Teredo tunnels
        "2002::/16",  # 6to4 tunnels, which wrap any IPv4 address
        "3fff::/20",  # documentation
    )
)


def is_public(address: str, port: int) -> bool:
    """Whether this is a web port of a host on the public internet. It opens no connection."""
    try:
        ip = ip_address(address)
    except ValueError:
        return False
    # This also leaves out every other way of writing an IPv4 address as an IPv6 one.
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    is_special = ip.is_multicast or any(ip in block for block in _NOT_THE_WEB)
    return port in WEB_PORTS and ip.is_global and not is_special
