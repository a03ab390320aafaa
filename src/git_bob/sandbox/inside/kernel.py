"""Runs inside the sandbox, with the bot's Python: executes a notebook, or serves a Python session over its pipes."""

import base64
import filecmp
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

OWN_KERNEL = "git-bob"
NO_KERNEL = 127
MAX_FILE_BYTES = 50_000_000

# The project's packages come first. The bot's only fill in for a missing ipykernel.
_LAUNCH = """
import importlib.util, os, subprocess, sys
if not importlib.util.find_spec("ipykernel"):
    sys.path.append({site!r})
from ipykernel import kernelapp, zmqshell
def system(command):
    with subprocess.Popen(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as shell:
        for line in shell.stdout:
            print(line.decode(errors="replace"), end="")
    return shell.returncode
try:
    for end in os.openpty():
        os.close(end)
except OSError:  # `!command` wants a terminal, and Landlock gives none.
    zmqshell.system = system
kernelapp.launch_new_instance()
"""
_FITS = "import importlib.util as u, sys; sys.exit(not (u.find_spec('ipykernel') or sys.version_info[:2] == {version}))"


def register_kernel() -> None:
    """A kernel on the project's Python if that can run one, and otherwise on the bot's."""
    python = shutil.which("python3")
    if not python or subprocess.run([python, "-c", _FITS.format(version=sys.version_info[:2])], check=False).returncode:
        python = sys.executable
    folder = Path(tempfile.mkdtemp(), "kernels", OWN_KERNEL)
    folder.mkdir(parents=True)
    launch = _LAUNCH.format(site=sysconfig.get_path("purelib"))
    argv = [python, "-Xfrozen_modules=off", "-c", launch, "-f", "{connection_file}", "--HistoryManager.enabled=False"]
    (folder / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "Python 3", "language": "python"}))
    os.environ["JUPYTER_PATH"] = str(folder.parent.parent)
    # The kernel then chooses its inline backend, which turns figures into outputs.
    os.environ.pop("MPLBACKEND", None)


def _channels() -> dict[str, Any]:
    """How to reach a kernel where the sandbox has no loopback of its own: on the ports it names, or by Unix sockets."""
    ports = os.environ.get("GIT_BOB_KERNEL_PORTS")
    if ports is None:
        return {}
    if not ports:
        return {"transport": "ipc", "ip": f"@git-bob-{os.urandom(8).hex()}"}
    names = ("shell_port", "iopub_port", "stdin_port", "hb_port", "control_port")
    return {"cache_ports": False, **dict(zip(names, map(int, ports.split()), strict=True))}


def execute_notebook(path: str, target: str) -> int:
    """Run a notebook from top to bottom in its own folder, and save it with its outputs as `target`."""
    import nbformat
    from jupyter_client.kernelspec import NoSuchKernel
    from jupyter_client.manager import AsyncKernelManager
    from nbclient.exceptions import CellExecutionError, DeadKernelError
    from nbconvert.preprocessors import ExecutePreprocessor

    notebook = nbformat.reads(Path(target).read_text(encoding="utf-8"), as_version=4)
    spec = notebook.metadata.get("kernelspec", {})
    is_python = "python" in str(spec.get("language") or spec.get("name", "python")).lower()
    begun: list[int] = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
            cell.execution_count = None

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, **_channels())

    runner = ExecutePreprocessor(
        kernel_name=OWN_KERNEL if is_python else spec["name"],
        kernel_manager_class=Manager,
        timeout=None,
        record_timing=False,
        coalesce_streams=True,
        on_cell_start=lambda cell, cell_index: begun.append(cell_index),
    )
    try:
        runner.preprocess(notebook, {"metadata": {"path": str(Path(path).parent)}})
    except NoSuchKernel:
        print(f"The kernel {spec['name']} is not installed.")
        return NO_KERNEL
    except (CellExecutionError, DeadKernelError) as error:
        print(f"Cell {begun[-1] + 1} of {len(notebook.cells)} failed. {error}")
        return 1
    finally:
        Path(target).write_text(nbformat.v4.writes(notebook), encoding="utf-8")
    return 0


def _snapshot(root: Path, skipped: set[str]) -> dict[str, tuple[int, int]]:
    found = {}
    for folder, folders, names in os.walk(root):
        here = Path(folder).relative_to(root)
        links = [name for name in folders if Path(folder, name).is_symlink()]
        folders[:] = [name for name in folders if (here / name).as_posix() not in skipped]
        for name in (*names, *links):
            status = Path(folder, name).lstat()
            found[(here / name).as_posix()] = (status.st_ctime_ns, status.st_size)
    return {name: stamp for name, stamp in found.items() if name not in skipped}


def _same(first: Path, second: Path) -> bool:
    regular = all(path.is_file() and not path.is_symlink() for path in (first, second))
    return regular and filecmp.cmp(first, second, shallow=False)


def _catch_up(source: Path, before: dict[str, tuple[int, int]], now: dict[str, tuple[int, int]]) -> None:
    """Bring the kernel's own copy up to date with the model's tree."""
    for name in sorted(before.keys() | now.keys(), key=lambda name: name in now):
        # A file that came from the session stays as it is, since the session may still have it open.
        if before.get(name) != now.get(name) and not _same(Path(name), source / name):
            Path(name).unlink(missing_ok=True)
            if name in now and ((source / name).is_file() or (source / name).is_symlink()):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source / name, name, follow_symlinks=False)


def _content(name: str) -> str | None:
    file = Path(name)
    fits = file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_FILE_BYTES
    return base64.b64encode(file.read_bytes()).decode() if fits else None


def serve_session(source: str, *skipped: str) -> int:
    """For each line of JSON with code, answer with a line of JSON with its outputs and the files that it changed."""
    from jupyter_client.manager import KernelManager

    # Before Python starts, which passes over a folder of `PYTHONPATH` that does not exist yet.
    known = _snapshot(Path(source), set(skipped))
    _catch_up(Path(source), {}, known)
    manager = KernelManager(kernel_name=OWN_KERNEL, **_channels())
    manager.start_kernel(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(timeout=60)
    for line in sys.stdin:
        now = _snapshot(Path(source), set(skipped))
        _catch_up(Path(source), known, now)
        known = now
        before = _snapshot(Path(), set(skipped))
        outputs = _outputs(manager, client, json.loads(line))
        after = _snapshot(Path(), set(skipped))
        written = {name: _content(name) for name, stamp in after.items() if before.get(name) != stamp}
        answer = {"outputs": outputs, "written": written, "deleted": sorted(before.keys() - after.keys())}
        print(json.dumps(answer | {"alive": manager.is_alive()}), flush=True)
    return 0


def _outputs(manager: Any, client: Any, code: str) -> list[dict[str, Any]]:
    from queue import Empty

    request = client.execute(code, allow_stdin=False)
    size = 0
    outputs: list[dict[str, Any]] = []
    while manager.is_alive():
        try:
            message = client.get_iopub_msg(timeout=0.5)
        except Empty:
            continue
        if message["parent_header"].get("msg_id") != request:
            continue
        if message["content"].get("execution_state") == "idle":
            break
        if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
            size += len(str(message["content"]))
            # Past the limit only the newest output is kept, since that is where an error stands.
            outputs[len(outputs) - (size > MAX_FILE_BYTES) :] = [message["content"]]
    return outputs


if __name__ == "__main__":
    register_kernel()
    mode, *arguments = sys.argv[1:]
    sys.exit(execute_notebook(*arguments) if mode == "notebook" else serve_session(*arguments))
