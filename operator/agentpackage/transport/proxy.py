"""Which proxy the environment names for a URL, by the rules of kubectl and other Go programs.

aiohttp's `trust_env` does not know address ranges, which is how a cluster's NO_PROXY is written. It
also sends loopback to the proxy, and signs requests from ~/.netrc.
"""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network

from yarl import URL

from agentpackage.transport.address import is_loopback


def proxy_for(url: str) -> URL | None:
    """Raises ValueError if the proxy is not one that we can use."""
    target = URL(url)
    variable = f"{target.scheme.upper()}_PROXY"
    if not (proxy := _setting(variable)) or is_loopback(target.host or ""):
        return None
    exceptions = _setting("NO_PROXY").lower().replace(" ", "").split(",")
    if any(_covers(entry, target) for entry in exceptions if entry):
        return None
    return parse(proxy, variable)


def parse(proxy: str, origin: str) -> URL:
    """The error leaves the URL out, since it may hold a password."""
    with suppress(ValueError):
        url = URL(proxy if "://" in proxy else f"http://{proxy}")
        if url.scheme in ("http", "https") and url.host:
            return url
    raise ValueError(f"{origin} must be an http:// or https:// URL; SOCKS is not supported")


def _setting(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.lower(), "")


def _covers(entry: str, target: URL) -> bool:
    host = target.host or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    name, _, port = entry.rpartition(":") if ":" in entry else (entry, "", "")
    if port and port != str(target.port):
        return False
    name = name.strip("[]")
    if name.startswith((".", "*.")):
        return host.endswith(name.removeprefix("*"))
    return name in ("*", host) or host.endswith(f".{name}")
