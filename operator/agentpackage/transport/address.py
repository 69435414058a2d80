"""Which URLs a key may be sent to."""

from ipaddress import ip_address
from urllib.parse import urlsplit

SERVICE_SUFFIXES = (".svc", ".svc.cluster.local")


def fault(url: str) -> str | None:
    """Why `url` cannot be a platform's base URL, if so."""
    try:
        parts = urlsplit(url)
        host, _port = parts.hostname, parts.port
    except ValueError as error:
        return f"is not a URL: {error}"
    if parts.scheme not in ("http", "https") or not host or " " in url or not url.isprintable():
        return "must start with https://, or with http:// for loopback"
    if "@" in parts.netloc or "?" in url or "#" in url:
        return "must have no user name, password, query or fragment"
    if parts.scheme == "http" and not (is_loopback(host) or host.endswith(SERVICE_SUFFIXES)):
        return "must use https; plain http is only for loopback and NAME.NAMESPACE.svc"
    return None


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
