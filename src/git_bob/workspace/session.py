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
from git_bob.core.errors import ToolError
from git_bob.core.text import clip, duration, printable, some
from git_bob.formats import files
from git_bob.formats.files import View
from git_bob.sandbox import process
from git_bob.sandbox.resources import Watch
from git_bob.sandbox.unconfined import DECLINED, Asking
from git_bob.workspace.kernels import Kernels
from git_bob.workspace.notebooks import MAX_PLOTS
from git_bob.workspace.prepare import begin
from git_bob.workspace.workspace import Workspace

CALL_SECONDS = 300
MAX_ANSWER_LENGTH = 150_000_000
_LOST = "Its variables are lost, and the next call starts a new one."


class Session:
    """Started on first use, and ended with the job."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._process: subprocess.Popen[bytes] | None = None
        self._watch: Watch | None = None
        workspace.job.cleanup.callback(self.close)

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
        workspace = self.workspace
        kernels = workspace.helper(Kernels)
        # Before the kernel starts, so that it sees packages which are installed later.
        begin(workspace)
        folder = Path(tempfile.mkdtemp(dir=workspace.job.scratch, prefix="session-"))
        (root := folder / "files").mkdir()
        (tmp := folder / "tmp").mkdir()
        source = workspace.tree.root
        spec = workspace.spec(workspace.tree, workspace.built(workspace.tree).products)
        skipped = [place.as_posix() for place in spec.mounts if not place.is_absolute()]
        spec = replace(spec, tree=root, tmp=tmp, mounts={**spec.mounts, source: source}, lasting=True)
        command = workspace.environment.prelude + kernels.command("session", str(source), *skipped)
        launch = workspace.sandbox.launch(command, spec)
        started = (process.Supervisor if launch.supervised else subprocess.Popen)(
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
        if isinstance(sandbox := self.workspace.sandbox, Asking) and not sandbox.allows(code):
            raise ToolError(DECLINED)
        answer = self._exchange(code)
        text = "".join(map(_text, answer["outputs"])).rstrip()
        # One figure may come in both formats.
        formats = (output.get("data", {}) for output in answer["outputs"])
        pictures = filter(None, (data.get("image/png") or data.get("image/jpeg") for data in formats))
        images = tuple(
            image
            for picture in list(pictures)[:MAX_PLOTS]
            for image in files.show("figure.png", base64.b64decode(picture)).images
        )
        report = "\n".join(filter(None, (clip(printable(text), 16_000), *self._take_files(answer)))) or "[No output.]"
        if not answer["alive"]:
            self.close()
            raise ToolError(f"{report}\n[The session has crashed. {_LOST}]")
        if any("traceback" in output for output in answer["outputs"]) and not images:
            raise ToolError(report)
        return View(report, images)

    def _exchange(self, code: str) -> dict[str, Any]:
        running = self._process = self._process or self._start()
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
        changed, remarks = [], []
        written = {name: content for name, content in answer["written"].items() if not is_cache(name)}
        for name, content in (dict.fromkeys(answer["deleted"], "") | written).items():
            try:
                if content is None:
                    raise ToolError("It is a link, or too large.")
                self.workspace.put(name, base64.b64decode(content) if name in written else None)
                changed.append(name)
            except (ToolError, OSError) as error:
                remarks.append(f"[{name} was not kept. {error}]")
        return [f"[Files changed: {some(changed)}]"] * bool(changed) + remarks[:10]


def _text(output: dict[str, Any]) -> str:
    if "traceback" in output:
        return "\n".join(output["traceback"]) + "\n"
    return str(output["text"]) if "text" in output else f"{output['data'].get('text/plain', '')}\n"
