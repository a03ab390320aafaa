"""The job's log, on standard error."""

import logging
import re
import sys

from git_bob.core.redact import redact
from git_bob.core.text import printable

log = logging.getLogger("git_bob")


def inert(text: str) -> str:
    """Text that is safe to print. A runner obeys `::command` at a line's start and `##[command]` anywhere."""
    text = redact(printable(text))
    text = re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text)
    return text.replace("##[", "## [")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return inert(super().format(record))


def start_log(verbose: bool) -> None:
    """Send the log to standard error; `verbose` adds what the tools return."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
