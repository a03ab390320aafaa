"""Joining two connections. As a program, it joins a port inside the sandbox to the proxy's socket."""

import contextlib
import os
import socket
import sys
import threading


def relay(first: socket.socket, second: socket.socket) -> None:
    """Pass bytes both ways, until both sides have finished."""
    back = threading.Thread(target=_copy, args=(second, first), daemon=True)
    back.start()
    _copy(first, second)
    back.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65_536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _forward(client: socket.socket, socket_file: str) -> None:
    with client, socket.socket(socket.AF_UNIX) as proxy, contextlib.suppress(OSError):
        proxy.connect(socket_file)
        relay(client, proxy)


def main(port: str, socket_file: str) -> None:
    """Return once the port is open, and serve it in the background."""
    listener = socket.create_server(("127.0.0.1", int(port)))
    if os.fork():
        return
    while True:
        client, _ = listener.accept()
        threading.Thread(target=_forward, args=(client, socket_file), daemon=True).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
