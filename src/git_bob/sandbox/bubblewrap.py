"""The sandbox on namespaces."""

import os
import shlex
import shutil
import sys
import threading
from functools import cache
from pathlib import Path

from git_bob.sandbox import host
from git_bob.sandbox.inside import relay
from git_bob.sandbox.spec import LIMITS, CommandSpec, Launch

# Vite cannot even load its configuration without writing here. Other tools only lose a cache.
_NODE_SCRATCH = (".vite-temp", ".vite", ".cache", ".tmp")
_PROXY_SOCKET = Path("/git-bob-proxy")

# For each path inside the sandbox: bubblewrap's option and, if that takes one, the source.
MountTable = dict[Path, tuple[str, ...]]


class Bubblewrap:
    """Own namespaces, no capabilities, and the tree at the checkout's path, where editable installs look for it."""

    name = "bubblewrap"
    caveat = ""

    def __init__(self, program: str, checkout: Path, scratch: Path) -> None:
        self.program = program
        self.checkout = checkout
        self.scratch = scratch
        self._copying = threading.Lock()
        # No command can change them, and finding them takes hundreds of system calls.
        self._host_folders = cache(host.folders)

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to start a shell command under bubblewrap."""
        table = self._mount_table(spec)
        if spec.proxy and not spec.network:
            table[_PROXY_SOCKET] = ("--ro-bind", str(spec.proxy.socket_file))
            command = f"{_relay_command(spec.proxy.port)}; {command}"
        _remove_links_on_the_way(table)

        argv = [self.program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        if spec.network:
            argv.append("--share-net")
        # Sorted, so that a folder is mounted before what lies in it.
        for place in sorted(table):
            argv += [*table[place], str(place)]
        argv += ["--chdir", str(self.checkout), "--", "bash", "-c", LIMITS, command]

        home = Path.home()
        if home == Path("/"):
            home = Path("/tmp")
        return Launch(argv, Path("/"), {"HOME": str(home), "TMPDIR": "/tmp"} | spec.environment())

    def _mount_table(self, spec: CommandSpec) -> MountTable:
        """All that a command sees. Of two entries for one path, the later wins."""
        table: MountTable = {
            Path("/proc"): ("--proc",),
            Path("/dev"): ("--dev",),
            Path("/tmp"): ("--bind", str(spec.tmp)),
        }
        home = Path.home()
        if home != Path("/"):
            table[home] = ("--bind", str(spec.home)) if spec.home else ("--tmpfs",)

        folders = self._host_folders(with_caches=not spec.home)
        shown = [path for path in folders if not path.is_relative_to(self.checkout)]
        for path in shown:
            table[path] = ("--ro-bind", str(path))
        sources = {self.checkout / place: source for place, source in spec.mounts.items()}
        for place, source in sources.items():
            table[place] = ("--ro-bind", str(source))
        for place, source in sources.items():
            if place.name == "node_modules":
                table |= self._node_modules_mounts(place, source)
        for place, copy in spec.overlays.items():
            table[self.checkout / place] = ("--bind", str(copy))

        # A private folder that lies inside a visible one is covered with an empty one.
        visible = [*shown, *sources]
        for private in (self.scratch, *host.off_limits()):
            if private.is_dir() and any(private.is_relative_to(path) for path in visible):
                table[private] = ("--tmpfs",)

        for path in spec.writable:
            table[path] = ("--bind", str(path))
        table[self.checkout] = ("--bind", str(spec.tree))
        return table

    def _node_modules_mounts(self, place: Path, modules: Path) -> MountTable:
        """A read-only `node_modules`, with empty writable folders where tools keep their caches."""
        with self._copying:
            source = self._with_mount_points(modules)
        table: MountTable = {place: ("--ro-bind", str(source))}
        for name in _NODE_SCRATCH:
            if _is_folder(source / name):
                table[place / name] = ("--tmpfs",)
        return table

    def _with_mount_points(self, modules: Path) -> Path:
        """A `node_modules` with the folders that tools write to. The checkout's is copied, with hard links."""
        source = modules
        if not modules.is_relative_to(self.scratch):
            if not (modules / "vite").exists():
                return modules
            source = self.scratch / "linked" / modules.relative_to(modules.anchor)
            if not source.exists():
                can_link = modules.stat().st_dev == self.scratch.stat().st_dev and os.access(modules, os.W_OK)
                shutil.copytree(modules, source, symlinks=True, copy_function=os.link if can_link else shutil.copy2)
        for name in _NODE_SCRATCH:
            if not os.path.lexists(source / name):
                (source / name).mkdir()
        return source


def _relay_command(port: int) -> str:
    """Shell text that opens the proxy's port on the sandbox's own loopback."""
    program = Path(relay.__file__).read_text(encoding="utf-8")
    return shlex.join([sys.executable, "-I", "-S", "-c", program, str(port), str(_PROXY_SOCKET)]) + " &>/dev/null"


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove_links_on_the_way(table: MountTable) -> None:
    """Remove links that lie on the way to a mount point: bubblewrap would follow them before it confines anything."""
    for place in table:
        enclosing = [parent for parent in place.parents if parent in table]
        if not enclosing:
            continue
        nearest = enclosing[0]
        if table[nearest][0] != "--bind":
            continue
        step = Path(table[nearest][1])
        for part in place.relative_to(nearest).parts:
            step /= part
            if step.is_symlink():
                step.unlink()
