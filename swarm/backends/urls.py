"""Server addresses as people type them, and HTTP clients for them."""

import ipaddress
from itertools import cycle

import httpx

from swarm.core.errors import UsageError

_ENDPOINTS = ("/chat/completions", "/completions", "/models", "/api/chat", "/api/generate")
_UNLIMITED = httpx.Limits(max_connections=None)


def base_url(text: str) -> str:
    """The API's base: it ends in `/v1`, or in the path that the user gave."""
    typed = text.strip().strip("\ufeff\"'“”‘’<>")
    example = "Write it like http://localhost:1234/v1."
    try:
        url = httpx.URL(typed if "://" in typed else f"http://{typed}")
        host = url.host
    except httpx.InvalidURL, UnicodeError:
        raise UsageError("The backend's URL cannot be read.", example) from None
    if url.userinfo or url.query:
        remedy = "Leave it out. If it is a key, put it in an environment variable and name that in `key_env`."
        raise UsageError("The backend's URL holds a password or a query.", remedy)
    if url.scheme not in ("http", "https") or not host or "%" in host or not 0 < (url.port or 80) < 65536:
        raise UsageError(f"{typed!r} is not the URL of a server.", example)
    if "://" not in typed and url.port in (None, 443) and not is_local(str(url)):
        url = httpx.URL(f"https://{typed}")
    path = url.raw_path.decode().rstrip("/?")
    path = next((path[: -len(end)] for end in _ENDPOINTS if path.lower().endswith(end)), path).rstrip("/")
    return f"{url.scheme}://{url.netloc.decode()}{'/v1' if path.lower() in ('', '/v1') else path}"


def root_url(base: str) -> str:
    """Where a server keeps the endpoints that are its own, such as `/health`."""
    return base.removesuffix("/v1")


def is_local(url: str) -> bool:
    """On this machine or a private network."""
    host = httpx.URL(url).host
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".localhost", ".local", ".lan", ".internal", ".home.arpa"))


def http_client(url: str, key: str | None = None) -> httpx.AsyncClient:
    """A client whose relative paths start at `url`. It follows no redirect, so the key goes nowhere else."""
    encrypted = url.startswith("https")  # loading certificates is slow, so plain HTTP goes without
    return httpx.AsyncClient(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"} if key else {},
        timeout=httpx.Timeout(5, connect=2) if is_local(url) else httpx.Timeout(20, connect=5),
        verify=encrypted,
        limits=_UNLIMITED,
        # httpx looks for proxies only when it is given no transport.
        transport=_Pools(encrypted) if is_local(url) else None,
    )


class _Pools(httpx.AsyncBaseTransport):
    """Several pools in turn, since each request makes a pool check all its connections: slow with 64 slots."""

    def __init__(self, encrypted: bool) -> None:
        context = httpx.create_ssl_context(verify=encrypted)
        self._pools = [httpx.AsyncHTTPTransport(verify=context, limits=_UNLIMITED) for _ in range(16)]
        self._turns = cycle(self._pools)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await next(self._turns).handle_async_request(request)

    async def aclose(self) -> None:
        for pool in self._pools:
            await pool.aclose()
