"""A Python session that keeps its state between calls.

Its kernel lives on while the program reads and writes the model's tree, and could swap a file for a link at the wrong
moment. So it works on a copy that the program never opens, and changed files come back through its pipe.
"""

import base64
import contextlib
import json
import subprocess
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Any

from git_bob.core.caches import is_cache
from git_bob.core.chat import Image, View
from git_bob.core.errors import ToolError
from git_bob.core.text import clip, duration, printable, some
from git_bob.environment.shell import Shell
from git_bob.formats import files
from git_bob.jupyter.kernels import Kernels
from git_bob.jupyter.notebooks import MAX_PLOTS
from git_bob.sandbox import process
from git_bob.sandbox.resources import Watch
from git_bob.sandbox.unconfined import DECLINED, Asking
from git_bob.workspace.workspace import Workspace

CALL_SECONDS = 300
MAX_ANSWER_LENGTH = 150_000_000
_LOST = "Its variables are lost, and the next call starts a new one."


class Session:
    """Started on first use, and ended by `close`."""

    def __init__(self, workspace: Workspace, shell: Shell, kernels: Kernels) -> None:
        self._workspace = workspace
        self._shell = shell
        self._kernels = kernels
        self._process: subprocess.Popen[bytes] | None = None
        self._watch: Watch | None = None

    def close(self) -> None:
        """End the kernel, and all that it started."""
        if self._watch:
            self._watch.over.set()
        if self._process:
            # What a dead session has not read cannot be flushed.
            with contextlib.suppress(BrokenPipeError), self._process as running:
                process.kill(running)
        self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        shell = self._shell
        self._kernels.prepare_session()
        folder = Path(tempfile.mkdtemp(dir=shell.repository.scratch, prefix="session-"))
        (folder / "files").mkdir()
        (folder / "tmp").mkdir()
        source = shell.tree.root
        spec = shell.spec(shell.tree, shell.built(shell.tree).products)
        skipped = [place.as_posix() for place in spec.mounts if not place.is_absolute()]
        mounts = {**spec.mounts, source: source}
        spec = replace(spec, tree=folder / "files", tmp=folder / "tmp", mounts=mounts, lasting=True)

        command = shell.environment.prelude + self._kernels.for_session(source, skipped)
        launch = shell.confinement.sandbox.launch(command, spec)
        start = process.Supervisor if launch.supervised else subprocess.Popen
        started = start(
            launch.argv,
            cwd=launch.cwd,
            env=launch.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._watch = process.watched(started, spec.bounds)
        if isinstance(started, process.Supervisor):
            started.begin()
        return started

    def execute(self, code: str) -> View:
        """Run code, and bring the files that it changed into the model's tree."""
        sandbox = self._shell.confinement.sandbox
        if isinstance(sandbox, Asking) and not sandbox.allows(code):
            raise ToolError(DECLINED)
        answer = self._exchange(code)
        text = "".join(map(_text, answer["outputs"])).rstrip()
        images = _figures(answer["outputs"])
        lines = [clip(printable(text), 16_000), *self._take_files(answer)]
        report = "\n".join(filter(None, lines)) or "[No output.]"
        if not answer["alive"]:
            self.close()
            raise ToolError(f"{report}\n[The session has crashed. {_LOST}]")
        if any("traceback" in output for output in answer["outputs"]) and not images:
            raise ToolError(report)
        return View(report, images)

    def _exchange(self, code: str) -> dict[str, Any]:
        if self._process is None:
            self._process = self._start()
        running = self._process
        assert running.stdin is not None
        assert running.stdout is not None
        timer = threading.Timer(CALL_SECONDS, process.kill, [running])
        timer.start()
        try:
            running.stdin.write(json.dumps(code).encode() + b"\n")
            running.stdin.flush()
            return dict(json.loads(running.stdout.readline(MAX_ANSWER_LENGTH)))
        except (OSError, ValueError) as error:
            self.close()
            if self._watch and self._watch.exceeded:
                raise ToolError(f"The session was stopped, because it {self._watch.exceeded}. {_LOST}") from error
            raise ToolError(f"The session has crashed, or took over {duration(CALL_SECONDS)}. {_LOST}") from error
        finally:
            timer.cancel()

    def _take_files(self, answer: dict[str, Any]) -> list[str]:
        """Make the session's changes in the model's tree, and give the lines that say so."""
        written = {name: content for name, content in answer["written"].items() if not is_cache(name)}
        changed = []
        remarks = []
        for name in dict.fromkeys([*answer["deleted"], *written]):
            try:
                self._workspace.put(name, _decoded(written[name]) if name in written else None)
                changed.append(name)
            except (ToolError, OSError) as error:
                remarks.append(f"[{name} was not kept. {error}]")
        if changed:
            return [f"[Files changed: {some(changed)}]", *remarks[:10]]
        return remarks[:10]


def _decoded(content: str | None) -> bytes:
    if content is None:
        raise ToolError("It is a link, or too large.")
    return base64.b64decode(content)


def _text(output: dict[str, Any]) -> str:
    if "traceback" in output:
        return "\n".join(output["traceback"]) + "\n"
    if "text" in output:
        return str(output["text"])
    return f"{output['data'].get('text/plain', '')}\n"


def _figures(outputs: list[dict[str, Any]]) -> tuple[Image, ...]:
    images: list[Image] = []
    for output in outputs:
        data = output.get("data", {})
        # One figure may come in both formats.
        picture = data.get("image/png") or data.get("image/jpeg")
        if picture and len(images) < MAX_PLOTS:
            images += files.show("figure.png", base64.b64decode(picture)).images
    return tuple(images)
