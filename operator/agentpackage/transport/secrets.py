"""Keys and certificates, as people save them."""

import re
import ssl

_CERTIFICATE = re.compile(
    r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.A
)


def key_from(data: bytes) -> str:
    """Every key is read by this, so a byte order mark or a line end never makes it another key.

    The ValueError says what is wrong, and never repeats the key.
    """
    try:
        key = data.decode("utf-8-sig").strip()
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8 text; save it as UTF-8") from None
    if not key:
        raise ValueError("is empty")
    return key


def certificates_in(bundle: str) -> str:
    """Only the PEM blocks: the comments between them may not be ASCII, which `ssl` refuses."""
    pem = "".join(f"{block}\n" for block in _CERTIFICATE.findall(bundle))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ValueError, ssl.SSLError):
        raise ValueError("must hold PEM certificates") from None
    return pem
