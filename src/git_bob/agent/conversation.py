"""The messages of one run, recorded as they come, and summarised when they outgrow the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from git_bob.agent.briefing import prompt
from git_bob.core.chat import Message, Prompt, Reply, ToolResult, ToolSpec
from git_bob.core.environ import env
from git_bob.core.errors import ContextExceeded
from git_bob.core.job import Job
from git_bob.core.log import log
from git_bob.core.redact import redact_known
from git_bob.core.text import clip, encodable, paragraphs
from git_bob.models.text_protocol import as_one_message

NEARLY_FULL = 0.8
MAX_RESTARTS = 4


class Conversation:
    """Messages are only ever appended: providers cache by prefix, and reject reasoning whose past has changed."""

    def __init__(self, job: Job, system: str, briefing: Prompt, state: Callable[[], str] = str) -> None:
        self.job, self.briefing, self.state = job, briefing, state
        self.system = _outgoing(system)
        self.messages: list[Message] = []
        self._summary = ""
        self._tokens = 0
        job.transcript.note("start", model=job.model.name, system=self.system)
        self.add(briefing)

    def add(self, message: Prompt | ToolResult) -> None:
        """Tell the model something."""
        seen_before = any(not isinstance(earlier, Reply) and earlier.images for earlier in self.messages)
        advice = env("VISION_SYSTEM_MESSAGE") if message.images and not seen_before else ""
        text = f"{message.text}\n\nThe maintainers' instructions for pictures: {advice}" if advice else message.text
        message = replace(message, text=_outgoing(text))
        self.job.transcript.add(message)
        self.messages.append(message)

    def next_reply(self, tools: Sequence[ToolSpec]) -> Reply:
        """Ask the model to go on."""
        window = self.job.model.context_window if self._tokens else None
        if window and self._tokens > window * NEARLY_FULL:
            self._restart()
        for restarts_left in reversed(range(MAX_RESTARTS)):
            try:
                reply = self.job.complete(self.system, self.messages, tools)
                break
            except ContextExceeded:
                if not restarts_left:
                    raise
                self._restart()
        self._tokens = reply.usage.tokens
        if reply.cut_off:
            # Its calls may be incomplete, so they neither run nor stay in the history.
            reply = Reply(clip(reply.text, 2000), usage=reply.usage, cut_off=True)
        self.messages.append(reply := replace(reply, text=encodable(reply.text)))
        return reply

    def _restart(self) -> None:
        """Begin afresh from the briefing and a summary. With nothing to summarise, the briefing itself is too long."""
        log.info("The conversation is too long for the model. Going on from a summary.")
        if len(self.messages) > 1:
            self._summary = prompt("resume", summary=self._summarise(), state=self.state())
        else:
            # The middle goes: the first post opens the briefing, and the request closes it.
            self.briefing = Prompt(clip(self.briefing.text, len(self.briefing.text) // 2))
        self.messages, self._tokens = [], 0
        self.add(replace(self.briefing, text=paragraphs(self.briefing.text, self._summary)))

    def _summarise(self) -> str:
        start = Prompt(paragraphs(clip(self.briefing.text, 6000), self._summary))
        steps = (replace(message, text=clip(message.text, 3000)) for message in self.messages[1:])
        record = as_one_message([start, *steps])
        for share in (1, 3, 9):
            question = Prompt(_outgoing(prompt("summarise", record=clip(record, min(len(record), 200_000) // share))))
            try:
                return clip(self.job.complete("", [question], []).text, 12_000)
            except ContextExceeded:
                continue
        return clip(record, 2000)


def _outgoing(text: str) -> str:
    return redact_known(encodable(text))
