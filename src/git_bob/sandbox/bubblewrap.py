"""The sandbox on namespaces."""

import os
import shlex
import shutil
import sys
import threading
from collections.abc import Mapping
from pathlib import Path

from git_bob.sandbox import host
from git_bob.sandbox.inside import relay
from git_bob.sandbox.spec import LIMITS, CommandSpec, Launch

# Vite cannot even load its configuration without writing here. Other tools only lose a cache.
_NODE_SCRATCH = (".vite-temp", ".vite", ".cache", ".tmp")
_PROXY_SOCKET = Path("/git-bob-proxy")


class Bubblewrap:
    """Own namespaces, no capabilities, and the tree at the checkout's path, where editable installs look for it."""

    name = "bubblewrap"
    caveat = ""

    def __init__(self, program: str, checkout: Path, scratch: Path) -> None:
        self.program, self.checkout, self.scratch = program, checkout, scratch
        self._copying = threading.Lock()

    def launch(self, command: str, spec: CommandSpec) -> Launch:
        """How to run a shell command in a scene."""
        home = Path.home()
        mounts: dict[Path, tuple[str, ...]] = {
            Path("/proc"): ("--proc",),
            Path("/dev"): ("--dev",),
            Path("/tmp"): ("--bind", str(spec.tmp)),
        }
        if home != Path("/"):
            mounts[home] = ("--bind", str(spec.home)) if spec.home else ("--tmpfs",)
        shown = [path for path in host.folders(with_caches=not spec.home) if not path.is_relative_to(self.checkout)]
        mounts |= {path: ("--ro-bind", str(path)) for path in shown}
        sources = {self.checkout / place: source for place, source in spec.mounts.items()}
        mounts |= {place: ("--ro-bind", str(source)) for place, source in sources.items()}
        for place in (place for place in sources if place.name == "node_modules"):
            with self._copying:
                source = self._with_mount_points(sources[place])
            mounts[place] = ("--ro-bind", str(source))
            mounts |= {place / name: ("--tmpfs",) for name in _NODE_SCRATCH if _is_folder(source / name)}
        mounts |= {self.checkout / place: ("--bind", str(copy)) for place, copy in spec.overlays.items()}
        for secret in (self.scratch, *host.off_limits()):
            if secret.is_dir() and any(secret.is_relative_to(path) for path in (*shown, *sources)):
                mounts[secret] = ("--tmpfs",)
        mounts |= {path: ("--bind", str(path)) for path in spec.writable}
        mounts[self.checkout] = ("--bind", str(spec.tree))
        if spec.proxy and not spec.network:
            mounts[_PROXY_SOCKET] = ("--ro-bind", str(spec.proxy.socket_file))
            command = f"{_relay_command(spec.proxy.port)}; {command}"
        _clear_the_way(mounts)

        argv = [self.program, "--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
        argv += ["--share-net"] if spec.network else []
        argv += [word for place in sorted(mounts) for word in (*mounts[place], str(place))]
        argv += ["--chdir", str(self.checkout), "--", "bash", "-c", LIMITS, command]
        private = {"HOME": str(home) if home != Path("/") else "/tmp", "TMPDIR": "/tmp"}
        return Launch(argv, Path("/"), private | spec.environment())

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


def _clear_the_way(mounts: Mapping[Path, tuple[str, ...]]) -> None:
    """Remove links that lie on the way to a mount point: bubblewrap would follow them before it confines anything."""
    for place in mounts:
        holder = next((parent for parent in place.parents if parent in mounts), None)
        if holder and mounts[holder][0] == "--bind":
            step = Path(mounts[holder][1])
            for part in place.relative_to(holder).parts:
                step /= part
                if step.is_symlink():
                    step.unlink()
