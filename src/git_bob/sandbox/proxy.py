"""An HTTP proxy that lets commands reach some hosts, and no others."""

import base64
import contextlib
import fnmatch
import os
import socket
import threading
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from git_bob.sandbox.inside.relay import relay

CONNECT_SECONDS = 30
MAX_HEAD_SIZE = 65_536
MAX_REFUSED = 20

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Proxy:
    """Listens at a Unix socket in `folder`, and at a `port` on loopback. `hosts` are patterns, perhaps with a port."""

    def __init__(self, hosts: Sequence[str], folder: Path) -> None:
        self.hosts = [host.lower() for host in hosts]
        self.refused: list[str] = []
        self.socket_file = folder / "socket"
        unix = socket.socket(socket.AF_UNIX)
        # A socket's path may have 107 bytes, which a temporary folder can exceed.
        handle = os.open(folder, os.O_RDONLY)
        unix.bind(f"/proc/self/fd/{handle}/{self.socket_file.name}")
        os.close(handle)
        unix.listen()
        tcp = socket.create_server(("127.0.0.1", 0))
        self.port: int = tcp.getsockname()[1]
        self._listeners = [unix, tcp]
        for listener in self._listeners:
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()

    def close(self) -> None:
        """Take no more connections."""
        for listener in self._listeners:
            with contextlib.suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)
            listener.close()

    def variables(self) -> dict[str, str]:
        """The variables that send a command's requests here. Those to loopback stay inside, unless it is listed."""
        listed = {host.rpartition(":")[0] or host for host in self.hosts}
        address = f"http://127.0.0.1:{self.port}"
        direct = ",".join(name for name in _LOOPBACK if name not in listed)
        values = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": direct}
        lower_case = {name.lower(): value for name, value in values.items()}
        return values | lower_case | {"NODE_USE_ENV_PROXY": "1"}

    def allows(self, host: str, port: int) -> bool:
        """Whether the list has a host."""
        for pattern in self.hosts:
            if fnmatch.fnmatchcase(host, pattern) or fnmatch.fnmatchcase(f"{host}:{port}", pattern):
                return True
        return False

    def _accept(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            try:
                self._pass_on(client)
            except (ValueError, OSError) as error:
                _answer(client, "502 Bad Gateway", f"The sandbox's proxy could not pass this on: {error}")

    def _pass_on(self, client: socket.socket) -> None:
        """Read one request, and refuse it or join the client to its server."""
        request_line, *headers = _read_head(client).split("\r\n")
        method, target, version = request_line.split(" ")
        is_tunnel = method == "CONNECT"
        url = urlsplit(f"https://{target}" if is_tunnel else target)
        host = url.hostname or ""
        default_port = 443 if is_tunnel else 80
        port = url.port or default_port
        if not self.allows(host, port):
            if host not in self.refused and len(self.refused) < MAX_REFUSED:
                self.refused.append(host)
            _answer(client, "403 Blocked by the sandbox", f"{host} is not in `sandbox.network`.")
            return

        # One request for each connection: the next could be meant for another host.
        headers = [line for line in headers if not line.lower().startswith(("proxy-", "connection:"))]
        headers.append("Connection: close")
        with _connect(url.scheme, host, port) as server:
            server.settimeout(None)
            if is_tunnel:
                client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                path = url._replace(scheme="", netloc="").geturl() or "/"
                server.sendall("\r\n".join([f"{method} {path} {version}", *headers, "", ""]).encode("latin-1"))
            relay(client, server)


def _connect(scheme: str, host: str, port: int) -> socket.socket:
    """A connection to a host, through the runner's own proxy where one applies."""
    runners_proxy = urllib.request.getproxies().get(scheme)
    if runners_proxy and not urllib.request.proxy_bypass(host):
        return _tunnel(runners_proxy, host, port)
    return socket.create_connection((host, port), CONNECT_SECONDS)


def _tunnel(proxy: str, host: str, port: int) -> socket.socket:
    """A tunnel through the runner's own proxy, whose login stays outside the sandbox."""
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    url = urlsplit(proxy)
    lines = [f"CONNECT {host}:{port} HTTP/1.1", f"Host: {host}:{port}"]
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}").encode()
        lines.append(f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
    server = socket.create_connection((url.hostname, url.port or 80), CONNECT_SECONDS)
    server.sendall("\r\n".join([*lines, "", ""]).encode())
    if _read_head(server).split(" ")[1:2] != ["200"]:
        server.close()
        raise ValueError("the runner's proxy refused it")
    return server


def _read_head(connection: socket.socket) -> str:
    """A message's first line and headers. They are read byte by byte, so that the body stays for `relay`."""
    head = bytearray()
    while not head.endswith(b"\r\n\r\n"):
        byte = connection.recv(1)
        if not byte or len(head) > MAX_HEAD_SIZE:
            raise ValueError("it is no HTTP message")
        head += byte
    return head[:-4].decode("latin-1")


def _answer(client: socket.socket, status: str, text: str) -> None:
    body = f"{text}\n".encode()
    client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n".encode() + body)
