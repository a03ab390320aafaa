"""The bot's side of the Landlock sandbox: it plans each command, and `supervisor.py` carries the plan out."""

import contextlib
import json
import os
import platform
import re
import shlex
import shutil
import socket
import sys
import uuid
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.sandbox import host
from git_bob.sandbox.landlock.confine import SCOPE_ABI, TCP_ABI, UNIX_ABI
from git_bob.sandbox.landlock.seccomp import MACHINES
from git_bob.sandbox.landlock.staging import Swap
from git_bob.sandbox.landlock.supervisor import Plan
from git_bob.sandbox.spec import LIMITS, CommandSpec, Launch

_START = "import sys; sys.path.append({!r}); from git_bob.sandbox.landlock.supervisor import main; main()"
# Not all of /proc: other programs' command lines may hold tokens. `self` is the command's first process only.
_PROC = ("self", "cpuinfo", "meminfo", "stat", "loadavg", "uptime", "version", "filesystems", "sys/vm")
# No terminals: a command could read what a person types in another one.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")
_SHARED_MEMORY = Path("/dev/shm")
_KERNEL_CHANNELS = 5
_CI_VARIABLES = ("GITHUB_ACTIONS", "GITLAB_CI", "GITEA_ACTIONS", "FORGEJO_ACTIONS")
# The supervisor is unconfined, so it gets none of the variables that set-up or the model can sway.
_SUPERVISOR_VARIABLES = ("LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE")


class Landlock:
    """The same allow-lists as under bubblewrap, kept by the kernel's version `abi` of Landlock."""

    name = "landlock"

    def __init__(self, abi: int, checkout: Path, scratch: Path, private: Sequence[Path] = ()) -> None:
        self.abi = abi
        self.checkout = checkout.resolve()
        self.scratch = scratch.resolve()
        self.private = [self.checkout, self.scratch, *(path.resolve() for path in private), *host.off_limits()]
        self.in_ci = any(env(name) == "true" for name in _CI_VARIABLES)
        # Python's multiprocessing needs it, but what other programs keep there is not for commands.
        self.shares_memory = self.in_ci and os.access(_SHARED_MEMORY, os.R_OK) and not any(_SHARED_MEMORY.iterdir())

    def obstacle(self) -> str:
        """Why it could not keep secrets out here, or nothing."""
        if not self.abi:
            return "this kernel offers no Landlock"
        if self.abi < TCP_ABI:
            # A cloud's metadata service and Docker's port hand out credentials to whoever connects.
            return f"this kernel's Landlock (version {self.abi}) is too old to block connections"
        if platform.machine() not in MACHINES or sys.maxsize < 2**32:
            return "the Landlock sandbox needs 64-bit Python on x86-64 or ARM"
        return self._exposure(self._shown(with_caches=True))

    def _shown(self, with_caches: bool) -> list[Path]:
        return [path for path in host.folders(with_caches) if not path.resolve().is_relative_to(self.checkout)]

    def _exposure(self, shown: Iterable[Path]) -> str:
        """Which private path these folders would expose, or nothing.

        Landlock only grants: it cannot hide a part of a folder that it shows.
        """
        for folder in map(Path.resolve, shown):
            for secret in self.private:
                if secret.is_relative_to(folder):
                    return f"Landlock cannot hide `{secret}`, because commands must read `{folder}`"
        return ""

    @cached_property
    def _listable(self) -> list[str]:
        """The folders whose names commands may list. The files in them stay closed.

        pip stops at a folder on Python's path that it can see but not list.
        """
        listable = []
        for folder in host.editable_folders():
            is_private = any(folder.is_relative_to(path) for path in self.private)
            if not is_private and not self._exposure([folder]):
                listable.append(str(folder))
        return listable

    def self_test(self) -> str:
        """A command that fails if it is not confined."""
        planted = self.scratch / "planted"
        planted.write_text("")
        closed = shlex.join([str(planted), f"/proc/{os.getpid()}/environ", f"/proc/{os.getpid()}/mem"])
        return (
            f'for file in {closed}; do if {{ : <"$file"; }} 2>/dev/null; then echo "$file is open"; exit 1; fi; done;'
            f"if {{ : >{shlex.quote(str(planted))}; }} 2>/dev/null; then echo files can be changed; exit 1; fi;"
            "[[ $(</proc/$$/status) =~ CapPrm:.0{16} ]] || { echo capabilities remain; exit 1; }"
        )

    @cached_property
    def _stays_because(self) -> str:
        """Why the tree cannot take the checkout's place, or nothing."""
        if not self.in_ci:
            return "the checkout is only moved in CI"
        if not os.access(self.checkout, os.W_OK):
            return "the checkout is read-only"
        if _holds_a_mount(self.checkout) or self.scratch.is_relative_to(self.checkout):
            return "the checkout holds a mount or the temporary folder"
        return ""

    @property
    def caveat(self) -> str:
        """What it confines less than bubblewrap on this kernel, and what does not work in it."""
        can = ["see the names of some files outside", "change the modes, times and attributes of this user's files"]
        lack = ["`/tmp` (they have `$TMPDIR`)", "terminals", "other processes' `/proc`"]
        if self.abi < UNIX_ABI:
            can.append("reach any host on the five TCP ports kept for Jupyter, and accept TCP connections")
            lack.append("Unix sockets")
        if self.abi < SCOPE_ABI:
            can.append("signal this user's other processes")
        if self.shares_memory:
            can.append("use the machine's `/dev/shm`")
        else:
            lack.append("`/dev/shm`")
        text = (
            f"The sandbox is Landlock (version {self.abi}). Unlike under bubblewrap, commands can {'; '.join(can)}. "
            f"They lack {', '.join(lack)} and, without `sandbox.network`, loopback."
        )
        if self._stays_because:
            text += f" They run at another path, as {self._stays_because}."
        return text

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to start the supervisor, which runs a shell command."""
        swap = None
        if not spec.lasting and not self._stays_because:
            swap = Swap(str(spec.tree.resolve()), str(self.checkout), str(self._parking()))
        plan = self._plan(spec, swap)

        import_root = Path(__file__).parents[3]
        supervisor = [sys.executable, "-I", "-S", "-B", "-c", _START.format(str(import_root))]
        bash = shutil.which("bash", path=os.defpath) or shutil.which("bash") or "/bin/bash"
        argv = [*supervisor, json.dumps(plan), bash, "-c", LIMITS, command]
        environment = {name: env(name) for name in _SUPERVISOR_VARIABLES if env(name)}
        # The supervisor undoes the swap itself, unless something kills it.
        return Launch(argv, Path("/"), environment, supervised=True, afterwards=swap.undo if swap else None)

    def _plan(self, spec: CommandSpec, swap: Swap | None) -> Plan:
        """What the supervisor sets up for a command, and the rights that it leaves to it."""
        # Resolved now: once the tree is in the checkout's place, its links would decide what is shown.
        mounts = {place: source.resolve() for place, source in spec.mounts.items()}
        shown = {path: path.resolve() for path in self._shown(with_caches=not spec.home)}
        exposure = self._exposure([*shown.values(), *mounts.values()])
        if exposure:
            raise BobError(f"Nothing was run: {exposure}. Name a narrower folder in `sandbox.mounts`.")

        root = spec.tree.resolve()
        if swap:
            root = self.checkout
            mounts = {place: _moved(source, self.checkout, Path(swap.parked)) for place, source in mounts.items()}

        home = (spec.home or self.scratch / f"home-{uuid.uuid4().hex}").resolve()
        home_links = {}
        for place, source in (shown | mounts).items():
            if Path.home() in place.parents:
                home_links[str(place.relative_to(Path.home()))] = str(source)

        readable = [str(path) for path in (*shown.values(), *mounts.values())]
        readable += [f"/proc/{name}" for name in _PROC]
        writable = [str(path) for path in (root, home, spec.tmp, *spec.writable, *_DEVICES)]
        if self.shares_memory:
            writable.append(str(_SHARED_MEMORY))

        kernel_ports = _free_ports() if self.abi < UNIX_ABI else []
        ports = list(kernel_ports)
        if spec.proxy:
            ports.append(spec.proxy.port)

        environment = {
            "HOME": str(home),
            "TMPDIR": str(spec.tmp),
            "GIT_BOB_KERNEL_PORTS": " ".join(map(str, kernel_ports)),
            # git stops at a configuration that it can see but not read.
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ATTR_NOSYSTEM": "1",
        }
        return Plan(
            abi=self.abi,
            root=str(root),
            swap=[swap.tree, swap.checkout, swap.parking] if swap else [],
            links={str(place): str(source) for place, source in mounts.items() if not place.is_absolute()},
            home=str(home),
            home_links=home_links,
            keep_home=bool(spec.home),
            readable=readable,
            listable=self._listable,
            writable=writable,
            network=spec.network,
            ports=ports,
            lasting=spec.lasting,
            environment=environment | spec.environment(),
        )

    def _parking(self) -> Path:
        """A new path at which the checkout's entries wait during a command.

        It lies outside the checkout, as commands may read all that is in it, and on its file system if possible.
        """
        name = f".git-bob-parked-{uuid.uuid4().hex}"
        if os.access(self.checkout.parent, os.W_OK) and not os.path.ismount(self.checkout):
            return self.checkout.parent / name
        return self.scratch / name


def _moved(path: Path, old: Path, new: Path) -> Path:
    """Where a path is once the folder `old` has moved to `new`."""
    if path.is_relative_to(old):
        return new / path.relative_to(old)
    return path


def _holds_a_mount(folder: Path) -> bool:
    """Whether something is mounted below a folder."""
    # The kernel writes white space and backslashes in octal.
    escaped = re.sub(rb"[ \t\n\\]", lambda match: b"\\%03o" % ord(match[0]), bytes(folder))
    return b" %s/" % escaped in Path("/proc/self/mountinfo").read_bytes()


def _free_ports() -> list[int]:
    """Ports on which nothing listens, so that allowing them opens no service of this machine."""
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.socket()) for _ in range(_KERNEL_CHANNELS)]
        for server in servers:
            server.bind(("127.0.0.1", 0))
        return [server.getsockname()[1] for server in servers]
