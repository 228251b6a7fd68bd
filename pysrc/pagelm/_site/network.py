"""Reads a URL on the developer's machine."""

from http.client import HTTPResponse

_SILENCE_SECONDS = 60


def open_url(url: str, headers: dict[str, str] | None = None) -> HTTPResponse:
    """It trusts the system's certificates, since python.org's Python for macOS comes with none."""
    import ssl
    from urllib.request import Request, urlopen

    from truststore import SSLContext

    request = Request(url, headers={"User-Agent": "pagelm", **(headers or {})})
    context = SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    response: HTTPResponse = urlopen(request, timeout=_SILENCE_SECONDS, context=context)
    return response
