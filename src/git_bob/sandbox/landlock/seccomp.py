"""A filter for the system calls that lead past Landlock, as a classic BPF program (linux/seccomp.h, linux/filter.h)."""

import errno
import struct
from collections.abc import Iterable

# For each machine: its AUDIT_ARCH, and its column in the table of numbers.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "sendto": (44, 206),
    "sendmsg": (46, 211),
    "sendmmsg": (307, 269),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "io_uring_setup": (425, 425),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "fcntl": (72, 25),
    "prlimit64": (302, 261),
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "fchmodat2": (452, 452),
}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _FAIL, _ALL_BITS, _X32 = 0x7FFF0000, 0x00050000, 0xFFFFFFFF, 0x40000000
_UNIX, _INET, _INET6, _NETLINK = 1, 2, 10, 16
_STREAM, _SEQPACKET, _TYPE_BITS, _TCP = 1, 5, 0xF, 6
_FAST_OPEN, _SET_SIGNAL, _SET_USER = 0x20000000, 10, 0o4000
# SIGKILL, SIGSTOP, and the two that the C library keeps for itself.
_UNBLOCKABLE = (9, 19, 32, 33)

# An argument's index, the bits that count, and their value.
Condition = tuple[int, int, int]
# A call, its error or 0 to allow it, and what must hold. The first rule that fits decides.
Rule = tuple[str, int, list[Condition]]


def _is(index: int, value: int, bits: int = _ALL_BITS) -> Condition:
    return index, bits, value & bits


def sockets(network: bool, tcp: bool, unix: bool) -> list[Rule]:
    """Which sockets can be made. `tcp` and `unix` say that Landlock watches where those connect to."""
    # Programs list the network's interfaces through netlink, and some abort if they cannot.
    rules: list[Rule] = [("socket", 0, [_is(0, _NETLINK), _is(2, 0)])]
    for family in (_INET, _INET6):
        if network:
            rules.append(("socket", 0, [_is(0, family)]))
        elif tcp:
            # Landlock's ports bind plain TCP only: data could leave by UDP, SCTP or multipath TCP.
            stream = [_is(0, family), _is(1, _STREAM, _TYPE_BITS)]
            rules += [("socket", 0, [*stream, _is(2, protocol)]) for protocol in (0, _TCP)]
        rules.append(("socket", errno.ENETUNREACH, [_is(0, family)]))
    if not network:
        # TCP Fast Open connects without the call that Landlock checks.
        flags = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}
        rules += [(call, errno.ENETUNREACH, [_is(at, _FAST_OPEN, _FAST_OPEN)]) for call, at in flags.items()]
    if unix:
        rules += [(call, 0, [_is(0, _UNIX)]) for call in ("socket", "socketpair")]
    # A Unix socket reaches Docker or an SSH agent, and so does one half of a datagram pair.
    rules += [("socketpair", 0, [_is(0, _UNIX), _is(1, kind, _TYPE_BITS)]) for kind in (_STREAM, _SEQPACKET)]
    return [*rules, ("socket", errno.EACCES, []), ("socketpair", errno.EACCES, [])]


def signals(supervisor: int, lasting: bool) -> list[Rule]:
    """For kernels whose Landlock lets signals out: a command that killed its supervisor would outlive its end."""
    calls = {"kill": 1, "tkill": 1, "tgkill": 2, "rt_sigqueueinfo": 1, "rt_tgsigqueueinfo": 2}
    rules: list[Rule] = [(call, errno.EPERM, [_is(0, supervisor)]) for call in calls]
    rules += [("kill", errno.EPERM, [_is(0, group)]) for group in (-supervisor, -1)]
    if lasting:
        # It lives to see the supervisors of later commands, whose numbers are not known yet.
        rules += [(call, errno.EPERM, [_is(at, number)]) for call, at in calls.items() for number in _UNBLOCKABLE]
    return [*rules, ("pidfd_send_signal", errno.ENOSYS, []), ("fcntl", errno.EPERM, [_is(1, _SET_SIGNAL)])]


def always() -> list[Rule]:
    """What no version of Landlock covers."""
    # io_uring makes sockets unseen by this filter. Keyrings hold credentials. The rest is other programs' memory.
    absent = ("io_uring_setup", "add_key", "request_key", "keyctl", "shmat", "shmctl", "semop", "semctl", "semtimedop")
    rules: list[Rule] = [(call, errno.ENOSYS, []) for call in (*absent, "msgsnd", "msgrcv", "msgctl")]
    rules += [(call, errno.ENOSYS, []) for call in ("mq_open", "mq_unlink")]
    # A limit set on the supervisor would end it.
    rules += [("prlimit64", 0, [_is(0, 0)]), ("prlimit64", errno.EPERM, [])]
    # Landlock ignores modes, so a job that runs as root could leave a set-user-ID shell on the machine.
    modes = {"chmod": 1, "fchmod": 1, "fchmodat": 2, "fchmodat2": 2}
    return rules + [(call, errno.EPERM, [_is(at, _SET_USER, _SET_USER)]) for call, at in modes.items()]


def program(machine: str, rules: Iterable[Rule]) -> bytes:
    """The filter, as an array of `struct sock_filter`."""
    architecture, column = MACHINES[machine]
    unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    # The 32-bit interfaces number their calls differently, and would slip past every rule.
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), unknown]
    code += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _X32), unknown]
    for call, error, conditions in rules:
        if (number := _NUMBERS[call][column]) is None:
            continue
        block = [(_RETURN, 0, 0, _FAIL | error if error else _ALLOW)]
        for index, bits, value in conditions:
            block = [(_LOAD, 0, 0, 16 + 8 * index), (_AND, 0, 0, bits), (_IF_EQUAL, 0, len(block), value), *block]
        code += [(_LOAD, 0, 0, 0), (_IF_EQUAL, 0, len(block), number), *block]
    return b"".join(struct.pack("HBBI", *step) for step in (*code, (_RETURN, 0, 0, _ALLOW)))
