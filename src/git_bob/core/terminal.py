"""Talking to the person at a terminal."""

import html
import json
import re
import sys
from collections.abc import Callable
from typing import Any

from git_bob.core.log import inert
from git_bob.core.markdown import map_prose
from git_bob.core.marker import is_marked
from git_bob.core.redact import redact_all

Ask = Callable[[str], str]


def ask(question: str) -> str:
    """Ask on standard error, which leaves standard output to the result."""
    print(f"\n{inert(question)}\n> ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def prompter() -> Ask | None:
    """Give a way to ask, if somebody is there to answer."""
    return ask if sys.stdin.isatty() else None


def print_json(data: dict[str, Any]) -> None:
    """Print a result, if there is one. After a failure standard output stays empty, and the log says why."""
    if data:
        print(json.dumps(redact_all(data), indent=2).replace("##[", "##\\u005b"))


def print_post(body: str, heading: str = "") -> None:
    """Print a post without what only a browser needs."""
    text = body
    if is_marked(body):
        text = body.rstrip().rpartition("\n")[0]
    text = re.sub(r"(?m)^<summary>.*", _without_tags, text)
    text = re.sub(r"(?m)^</?details>\n*|^<sub>|</sub>$|\u2060", "", text)
    text = map_prose(text, _without_entities).strip()
    if heading:
        text = f"{heading}\n\n{text}"
    print(inert(f"\n{text}"), flush=True)


def _without_tags(line: re.Match[str]) -> str:
    return html.unescape(re.sub("<[^>]*>", "", line[0]))


def _without_entities(prose: str) -> str:
    return re.sub("&(lt|gt|amp);", lambda entity: html.unescape(entity[0]), prose)
