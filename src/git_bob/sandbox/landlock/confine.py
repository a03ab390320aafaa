"""Confining this process for good: Landlock (linux/landlock.h), no capabilities, and the seccomp filter."""

import contextlib
import ctypes
import os
import stat
import struct
from collections.abc import Iterable
from functools import cache
from typing import TypedDict

from git_bob.sandbox.landlock import seccomp

# The versions of Landlock's interface that brought each of these.
TCP_ABI, DEVICE_ABI, SCOPE_ABI, UNIX_ABI = 4, 5, 6, 9

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_RULE, _PORT_RULE = 1, 1, 2
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_MAKE_DEVICES, _TRUNCATE, _IOCTL_DEV, _RESOLVE_UNIX = 1 << 6 | 1 << 11, 1 << 14, 1 << 15, 1 << 16
_UP_TO_TRUNCATE = (1 << 15) - 1
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_BIND_AND_CONNECT = _ABSTRACT_SOCKETS_AND_SIGNALS = 3
_PR_SET_SECCOMP, _PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 22, 24, 38
_FILTER_MODE, _CAPABILITY_VERSION_3 = 2, 0x20080522


class Rights(TypedDict):
    """What a command keeps. `ports` are the TCP ports that stay open without the network."""

    abi: int
    readable: list[str]
    listable: list[str]
    writable: list[str]
    network: bool
    ports: list[int]
    lasting: bool


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(item) if isinstance(item, int) else item for item in arguments]
    result: int = getattr(_libc(), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, value: int) -> None:
    """Set a property of this process."""
    _call("prctl", option, value, 0, 0, 0)


def landlock_abi() -> int:
    """The version of this kernel's Landlock, or 0 if it is missing, off or forbidden."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def confine(rights: Rights) -> None:
    """Leave this process and its children only these rights."""
    abi, network, ports = rights["abi"], rights["network"], rights["ports"]
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    files = _UP_TO_TRUNCATE | _IOCTL_DEV * (abi >= DEVICE_ABI) | _RESOLVE_UNIX * (abi >= UNIX_ABI)
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS * (abi >= SCOPE_ABI)
    handled = struct.pack("QQQ", files, 0 if network else _BIND_AND_CONNECT, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    _allow(ruleset, rights["readable"], _EXECUTE | _READ_FILE | _READ_DIR)
    _allow(ruleset, filter(os.path.isdir, rights["listable"]), _READ_DIR)
    # Sockets that a command makes itself need no right, and it gets none to anybody else's.
    _allow(ruleset, rights["writable"], _UP_TO_TRUNCATE & ~_MAKE_DEVICES)
    for port in () if network else ports:
        _call("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _BIND_AND_CONNECT, port), 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    _drop_capabilities()
    rules = seccomp.always() + seccomp.sockets(network, tcp=bool(ports), unix=abi >= UNIX_ABI)
    rules += [] if scopes else seccomp.signals(os.getppid(), rights["lasting"])
    install_filter(seccomp.program(os.uname().machine, rules))


def _allow(ruleset: int, paths: Iterable[str], rights: int) -> None:
    for path in paths:
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        fitting = rights if stat.S_ISDIR(os.fstat(handle).st_mode) else rights & _FOR_FILES
        _call("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", fitting, handle), 0)
        os.close(handle)


def _drop_capabilities() -> None:
    """With its capabilities, root reads its parents' environment in spite of Landlock."""
    for capability in range(64):
        # Only root may shrink the bounding set. Under no_new_privs nobody gains anything from it.
        with contextlib.suppress(OSError):
            prctl(_PR_CAPBSET_DROP, capability)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def install_filter(program: bytes) -> None:
    """Put this process and its children under a seccomp filter."""
    code = ctypes.create_string_buffer(program)
    _call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(program) // 8, ctypes.addressof(code)), 0, 0)
