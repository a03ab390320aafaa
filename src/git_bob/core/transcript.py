"""A run's steps as JSON Lines. docs/architecture.md describes the format."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from git_bob.core.chat import Message, Prompt, Reply, ToolResult
from git_bob.core.errors import BobError
from git_bob.core.redact import redact_all

VERSION = 1


class Transcript:
    """Appends each step as it happens, so that a killed run leaves a readable file. Without a path, none is kept."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path

    def note(self, kind: str, **fields: Any) -> None:
        """Append one record."""
        if self.path is None:
            return
        record = {"v": VERSION, "type": kind, "time": round(time.time(), 3), **redact_all(fields)}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record) + "\n")

    def add(self, message: Message) -> None:
        """Append a message, without its pictures and without the provider's opaque state."""
        match message:
            case Prompt(text, images):
                self.note("prompt", text=text, images=len(images))
            case Reply(text, calls, usage, cut_off):
                listed = [asdict(call) for call in calls]
                self.note("reply", text=text, calls=listed, usage=asdict(usage), cut_off=cut_off)
            case ToolResult(call, text, failed, images):
                self.note("result", id=call.id, name=call.name, text=text, failed=failed, images=len(images))


def read_transcript(path: Path) -> Iterator[dict[str, Any]]:
    """The records of a transcript. A last line that a killed run left half written is passed over."""
    try:
        lines = path.read_bytes().splitlines(keepends=True)
    except OSError as error:
        raise BobError(f"The transcript `{path}` cannot be read: {error.strerror}.") from error
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            newer = record["v"] > VERSION
        except (ValueError, KeyError, TypeError) as error:
            if not line.strip() or (number > 1 and not line.endswith(b"\n")):
                continue
            raise BobError(f"Line {number} of `{path}` is not a record of a git-bob transcript.") from error
        if newer:
            raise BobError(f"`{path}` was written by a newer git-bob. Update to read it.")
        yield record
