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

# BPF's instructions, and a filter's verdicts.
_LOAD = 0x20
_AND = 0x54
_IF_EQUAL = 0x15
_IF_AT_LEAST = 0x35
_RETURN = 0x06
_ALLOW = 0x7FFF0000
_FAIL = 0x00050000

# Offsets in `struct seccomp_data`.
_CALL_OFFSET = 0
_ARCHITECTURE_OFFSET = 4
_ARGUMENTS_OFFSET = 16

_ALL_BITS = 0xFFFFFFFF
_X32_SYSCALL_BIT = 0x40000000

# Values of arguments, by their names in C.
_AF_UNIX = 1
_AF_INET = 2
_AF_INET6 = 10
_AF_NETLINK = 16
_SOCK_STREAM = 1
_SOCK_SEQPACKET = 5
_SOCK_TYPE_MASK = 0xF
_IPPROTO_TCP = 6
_MSG_FASTOPEN = 0x20000000
_F_SETSIG = 10
_S_ISUID = 0o4000
# SIGKILL, SIGSTOP, and the two that the C library keeps for itself.
_UNBLOCKABLE = (9, 19, 32, 33)

# An argument's index, the bits that count, and their value.
Condition = tuple[int, int, int]
# A call, its error or 0 to allow it, and what must hold. The first rule that fits decides.
Rule = tuple[str, int, list[Condition]]
# An operation, how many instructions to skip if it holds and if not, and its operand.
Instruction = tuple[int, int, int, int]


def _argument_is(index: int, value: int, bits: int = _ALL_BITS) -> Condition:
    return index, bits, value & bits


def _has_flag(index: int, flag: int) -> Condition:
    return index, flag, flag


def _allow(call: str, *conditions: Condition) -> Rule:
    return call, 0, list(conditions)


def _deny(call: str, error: int, *conditions: Condition) -> Rule:
    return call, error, list(conditions)


def sockets(network: bool, tcp: bool, unix: bool) -> list[Rule]:
    """Which sockets can be made. `tcp` and `unix` say that Landlock watches where those connect to."""
    # Programs list the network's interfaces through netlink, and some abort if they cannot.
    rules = [_allow("socket", _argument_is(0, _AF_NETLINK), _argument_is(2, 0))]

    is_stream = _argument_is(1, _SOCK_STREAM, _SOCK_TYPE_MASK)
    for family in (_AF_INET, _AF_INET6):
        is_family = _argument_is(0, family)
        if network:
            rules.append(_allow("socket", is_family))
        elif tcp:
            # Landlock's ports bind plain TCP only: data could leave by UDP, SCTP or multipath TCP.
            for protocol in (0, _IPPROTO_TCP):
                rules.append(_allow("socket", is_family, is_stream, _argument_is(2, protocol)))
        rules.append(_deny("socket", errno.ENETUNREACH, is_family))
    if not network:
        # TCP Fast Open connects without the call that Landlock checks.
        flags_argument = {"sendto": 3, "sendmsg": 2, "sendmmsg": 3}
        for call, index in flags_argument.items():
            rules.append(_deny(call, errno.ENETUNREACH, _has_flag(index, _MSG_FASTOPEN)))

    is_unix = _argument_is(0, _AF_UNIX)
    if unix:
        rules.append(_allow("socket", is_unix))
        rules.append(_allow("socketpair", is_unix))
    # A Unix socket reaches Docker or an SSH agent, and so does one half of a datagram pair.
    for kind in (_SOCK_STREAM, _SOCK_SEQPACKET):
        rules.append(_allow("socketpair", is_unix, _argument_is(1, kind, _SOCK_TYPE_MASK)))
    rules.append(_deny("socket", errno.EACCES))
    rules.append(_deny("socketpair", errno.EACCES))
    return rules


def signals(supervisor: int, lasting: bool) -> list[Rule]:
    """Rules that protect the supervisor, for kernels whose Landlock lets signals out.

    A command that killed its supervisor would outlive its end.
    """
    signal_argument = {"kill": 1, "tkill": 1, "tgkill": 2, "rt_sigqueueinfo": 1, "rt_tgsigqueueinfo": 2}
    rules = [_deny(call, errno.EPERM, _argument_is(0, supervisor)) for call in signal_argument]
    for group in (-supervisor, -1):
        rules.append(_deny("kill", errno.EPERM, _argument_is(0, group)))
    if lasting:
        # It lives to see the supervisors of later commands, whose numbers are not known yet.
        for call, index in signal_argument.items():
            rules += [_deny(call, errno.EPERM, _argument_is(index, number)) for number in _UNBLOCKABLE]
    rules.append(_deny("pidfd_send_signal", errno.ENOSYS))
    rules.append(_deny("fcntl", errno.EPERM, _argument_is(1, _F_SETSIG)))
    return rules


def always() -> list[Rule]:
    """Rules for what no version of Landlock covers."""
    # io_uring makes sockets unseen by this filter.
    absent = ["io_uring_setup"]
    # Keyrings hold credentials.
    absent += ["add_key", "request_key", "keyctl"]
    # These reach other programs' memory.
    absent += ["shmat", "shmctl", "semop", "semctl", "semtimedop"]
    absent += ["msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink"]
    rules = [_deny(call, errno.ENOSYS) for call in absent]
    # A limit set on the supervisor would end it.
    rules.append(_allow("prlimit64", _argument_is(0, 0)))
    rules.append(_deny("prlimit64", errno.EPERM))
    # Landlock ignores modes, so a job that runs as root could leave a set-user-ID shell on the machine.
    mode_argument = {"chmod": 1, "fchmod": 1, "fchmodat": 2, "fchmodat2": 2}
    for call, index in mode_argument.items():
        rules.append(_deny(call, errno.EPERM, _has_flag(index, _S_ISUID)))
    return rules


def program(machine: str, rules: Iterable[Rule]) -> bytes:
    """The filter, as an array of `struct sock_filter`. A call that no rule fits is allowed."""
    architecture, column = MACHINES[machine]
    fail_as_unknown = (_RETURN, 0, 0, _FAIL | errno.ENOSYS)
    # The 32-bit interfaces number their calls differently, and would slip past every rule.
    code = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_IF_EQUAL, 1, 0, architecture),
        fail_as_unknown,
        (_LOAD, 0, 0, _CALL_OFFSET),
        (_IF_AT_LEAST, 0, 1, _X32_SYSCALL_BIT),
        fail_as_unknown,
    ]
    for call, error, conditions in rules:
        number = _NUMBERS[call][column]
        if number is not None:
            code += _instructions(number, error, conditions)
    code.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)


def _instructions(number: int, error: int, conditions: list[Condition]) -> list[Instruction]:
    """One rule. It is built from its end, because each test that fails must skip all that follows it."""
    verdict = _FAIL | error if error else _ALLOW
    block = [(_RETURN, 0, 0, verdict)]
    for index, bits, value in conditions:
        test = [(_LOAD, 0, 0, _ARGUMENTS_OFFSET + 8 * index), (_AND, 0, 0, bits), (_IF_EQUAL, 0, len(block), value)]
        block = test + block
    return [(_LOAD, 0, 0, _CALL_OFFSET), (_IF_EQUAL, 0, len(block), number), *block]
