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
TCP_ABI = 4
DEVICE_ABI = 5
SCOPE_ABI = 6
UNIX_ABI = 9

# Landlock's system calls, and the constants that they take.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_ASK_VERSION = 1
_PATH_RULE = 1
_PORT_RULE = 2

# Rights on paths.
_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_DIR = 1 << 3
_MAKE_DEVICES = 1 << 6 | 1 << 11
_TRUNCATE = 1 << 14
_IOCTL_DEV = 1 << 15
_RESOLVE_UNIX = 1 << 16
_UP_TO_TRUNCATE = (1 << 15) - 1
_FOR_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE

# Rights on TCP ports, and scopes.
_BIND_AND_CONNECT = 0b11
_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11

# For prctl and capset.
_PR_SET_SECCOMP = 22
_PR_CAPBSET_DROP = 24
_PR_SET_NO_NEW_PRIVS = 38
_FILTER_MODE = 2
_CAPABILITY_VERSION_3 = 0x20080522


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
    """Call a function of the C library, and raise `OSError` if it fails."""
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
    prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _apply_landlock(rights)
    _drop_capabilities()
    install_filter(seccomp.program(os.uname().machine, _seccomp_rules(rights)))


def _apply_landlock(rights: Rights) -> None:
    ruleset = _create_ruleset(rights["abi"], rights["network"])
    _allow(ruleset, rights["readable"], _EXECUTE | _READ_FILE | _READ_DIR)
    _allow(ruleset, filter(os.path.isdir, rights["listable"]), _READ_DIR)
    # Sockets that a command makes itself need no right, and it gets none to anybody else's.
    _allow(ruleset, rights["writable"], _UP_TO_TRUNCATE & ~_MAKE_DEVICES)
    if not rights["network"]:
        for port in rights["ports"]:
            _call("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _BIND_AND_CONNECT, port), 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _create_ruleset(abi: int, network: bool) -> int:
    """A ruleset that forbids all that this version of Landlock can, except TCP where the network is allowed."""
    files = _UP_TO_TRUNCATE
    if abi >= DEVICE_ABI:
        files |= _IOCTL_DEV
    if abi >= UNIX_ABI:
        files |= _RESOLVE_UNIX
    tcp = 0 if network else _BIND_AND_CONNECT
    scopes = _ABSTRACT_SOCKETS_AND_SIGNALS if abi >= SCOPE_ABI else 0
    handled = struct.pack("QQQ", files, tcp, scopes)
    return _call("syscall", _CREATE_RULESET, handled, len(handled), 0)


def _allow(ruleset: int, paths: Iterable[str], access: int) -> None:
    """Grant access below those of the paths that can be opened."""
    for path in paths:
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        granted = access
        if not stat.S_ISDIR(os.fstat(handle).st_mode):
            granted &= _FOR_FILES
        _call("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", granted, handle), 0)
        os.close(handle)


def _seccomp_rules(rights: Rights) -> list[seccomp.Rule]:
    """The rules for what this version of Landlock leaves open."""
    rules = seccomp.always()
    rules += seccomp.sockets(rights["network"], tcp=bool(rights["ports"]), unix=rights["abi"] >= UNIX_ABI)
    if rights["abi"] < SCOPE_ABI:
        rules += seccomp.signals(os.getppid(), rights["lasting"])
    return rules


def _drop_capabilities() -> None:
    """Give up every capability. With them, root reads its parents' environment in spite of Landlock."""
    for capability in range(64):
        # Only root may shrink the bounding set. Under no_new_privs nobody gains anything from it.
        with contextlib.suppress(OSError):
            prctl(_PR_CAPBSET_DROP, capability)
    _call("capset", struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24))


def install_filter(program: bytes) -> None:
    """Put this process and its children under a seccomp filter."""
    code = ctypes.create_string_buffer(program)
    sock_fprog = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    _call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, sock_fprog, 0, 0)
