"""What the model writes beside its change: answers to review threads, and the pull request's template."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from git_bob.agent.tool import Tool
from git_bob.core.errors import ToolError
from git_bob.core.text import clip, paragraphs, some
from git_bob.core.threads import ReviewThread
from git_bob.core.visible import visible, without_invisible
from git_bob.publish.proposal import Reply

MAX_TEMPLATE_LENGTH = 6000

_LINK = re.compile(r"(?im)^(?:fix(?:es)?|closes?|resolves?):? *#\d*\.?[ \t]*$")
_BOX = re.compile(r"(?m)^[ \t]*[-*+] \[[ xX]\] +(\S.*?)\s*$")


class Paperwork:
    """Offers a tool for each, where it is of use. With `answers_all`, the request is to work through the threads."""

    def __init__(self, threads: Sequence[ReviewThread] = (), answers_all: bool = False, template: str = "") -> None:
        self._paths = {thread.posts[0].id: thread.path for thread in threads if thread.posts[0].id}
        self._answers_all = answers_all
        self._template = template
        self._filled_in = ""
        self.replies: dict[int, Reply] = {}

    def tools(self) -> list[Tool]:
        """List the tools."""
        tools = []
        if self._paths:
            tools.append(Tool.of(self.reply_to_thread))
        if self._template:
            tools.append(Tool.of(self.fill_in_template))
        return tools

    def facts(self) -> list[str]:
        """Say what is expected."""
        facts = []
        if self._paths and self._answers_all:
            facts.append("Work through each unresolved review thread, and answer each with `reply_to_thread`.")
        if self._template:
            template = clip(without_invisible(self._template), MAX_TEMPLATE_LENGTH)
            facts.append(f"Before you finish, fill in this template with `fill_in_template`:\n{template}")
        return facts

    def reply_to_thread(
        self,
        id: Annotated[int, Field(description="The id of the review thread.")],
        text: Annotated[str, Field(description="What you changed for it, or why you changed nothing.")],
    ) -> str:
        """Answer in an unresolved review thread. The answer is posted once your work is pushed."""
        if id not in self._paths:
            raise ToolError(f"The threads that you can answer have the ids {some(map(str, self._paths), 50)}.")
        if not text.strip():
            raise ToolError("The answer is empty.")
        self.replies[id] = Reply(id, self._paths[id], text)
        return "Noted."

    def fill_in_template(self, text: str) -> str:
        """Give the pull request's template, filled in, without what your summary says. Leave every box empty."""
        self._filled_in = text
        return "Noted."

    def unanswered(self) -> dict[int, str]:
        """Give the threads that should have an answer and have none, each with its path."""
        if not self._answers_all:
            return {}
        return {key: path for key, path in self._paths.items() if key not in self.replies}

    def reminder(self) -> str:
        """Say which answers are missing."""
        missing = some((f"{key} ({path})" for key, path in self.unanswered().items()), 50)
        return f"These review threads have no answer yet: {missing}." if missing else ""

    def template(self, summary: str) -> str:
        """Give the template as filled in. Its boxes are there for a person, even if the model has left them out."""
        # The program's own first line links the issue.
        filled_in = _LINK.sub("", visible(self._filled_in))
        written = f"{summary}\n{filled_in}"
        missing = [f"- [ ] {label}" for label in _BOX.findall(visible(self._template)) if label not in written]
        return paragraphs(filled_in, "\n".join(missing))
