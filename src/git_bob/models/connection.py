"""A provider's model: retries, and giving way where a server lacks tool calls or vision."""

import importlib
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from git_bob.core.chat import Message, Reply, ToolSpec
from git_bob.core.environ import env
from git_bob.core.errors import ContextExceeded, ModelError
from git_bob.core.log import log
from git_bob.models import prices, text_protocol
from git_bob.models.diagnosis import Cause, asked_wait, cause_of, declined, explain
from git_bob.models.providers import WIRES, Provider
from git_bob.models.wire import Endpoint, Failure, Refusal, Wire

T = TypeVar("T")

PAUSES = (1, 2, 5, 15)
MAX_WAIT_SECONDS = 120
NO_VISION = "[A picture was here, but this model cannot see pictures. Say so if it matters, and go on without it.]"

_SEES = re.compile("pixtral|mistral-medium")


class Connection:
    """The `Model` behind every row of the provider table."""

    def __init__(self, provider: Provider, endpoint: Endpoint) -> None:
        self.provider, self.endpoint = provider, endpoint
        self.native_tools = env("GIT_BOB_TEXT_PROTOCOL").lower() in ("", "0", "false")
        self.vision = True
        if not endpoint.model:
            self.endpoint = replace(endpoint, model=self._first_model())

    @property
    def name(self) -> str:
        return f"{self.provider.prefixes[0]}:{self.endpoint.model}"

    def _first_model(self) -> str:
        from git_bob.models.chat_completions import first_model

        example = f"`{self.provider.prefixes[0]}:<model>`"
        try:
            if found := with_retries(lambda: first_model(self.endpoint)):
                return found
        except Failure as failure:
            if cause_of(failure) is not Cause.MODEL:
                raise ModelError(explain(self.provider, "", failure)) from failure
        raise ModelError(f"{self.provider.title} lists no model. Name one, as in {example}. {self.provider.remark}")

    @cached_property
    def context_window(self) -> int | None:
        names = (self.endpoint.model, self.provider.priced_like)
        return next(filter(None, (prices.context_window(self.provider.prices, name) for name in names if name)), None)

    @cached_property
    def wire(self) -> Wire:
        """Only the SDK that is needed is imported."""
        module, name = WIRES[self.provider.protocol]
        wire: Wire = getattr(importlib.import_module(f"git_bob.models.{module}"), name)(self.endpoint)
        return wire

    def complete(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        if self.native_tools and self.provider.protocol == "chat" and _ignores_tools(messages, tools):
            self._give_up_native_tools()
        has_pictures = any(not isinstance(message, Reply) and message.images for message in messages)
        if has_pictures and self.provider.vision_model and not _SEES.search(self.endpoint.model):
            log.info("Going on with %s, which can see pictures.", self.provider.vision_model)
            self.endpoint = replace(self.endpoint, model=self.provider.vision_model)
            for cached in ("wire", "context_window"):
                vars(self).pop(cached, None)
        try:
            reply = with_retries(lambda: self._send(system, messages, tools))
        except Refusal as refusal:
            raise ModelError(declined(self.provider, self.endpoint.model, str(refusal))) from refusal
        except Failure as failure:
            cause = cause_of(failure)
            if cause is Cause.NO_TOOLS and self.native_tools and tools:
                self._give_up_native_tools()
            elif cause is Cause.NO_IMAGES and self.vision:
                log.info("The model cannot see pictures. Going on without them.")
                self.vision = False
            else:
                kind = ContextExceeded if cause is Cause.CONTEXT else ModelError
                raise kind(explain(self.provider, self.endpoint.model, failure)) from failure
            return self.complete(system, messages, tools)
        cost = prices.cost(self.provider.prices, self.endpoint.model, reply.usage)
        guess = 0 if cost is not None else prices.cost(self.provider.prices, self.provider.priced_like, reply.usage)
        blind = (
            f"`{self.name}` cannot see pictures, so it worked without them." if has_pictures and not self.vision else ""
        )
        return replace(reply, usage=replace(reply.usage, cost=cost, guessed_cost=guess or 0), remark=blind)

    def _give_up_native_tools(self) -> None:
        log.info("The server makes no tool calls. Going on through the text protocol.")
        self.native_tools = False

    def _send(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        if not self.vision:
            messages = [_without_images(message) for message in messages]
        if self.native_tools or not tools:
            reply = self.wire.send(system, messages, tools)
        else:
            reply = self.wire.send(text_protocol.instructions(system, tools), text_protocol.as_text(messages), [])
        return text_protocol.understood(reply, tools, tagged=not self.native_tools)


def _ignores_tools(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> bool:
    """llama-server drops `tools` without a word where the chat template has none. Then no reply ever holds a call."""
    replies = [message for message in messages if isinstance(message, Reply)]
    return bool(tools) and len(replies) >= 2 and not any(reply.calls for reply in replies)


def _without_images(message: Message) -> Message:
    if isinstance(message, Reply) or not message.images:
        return message
    return replace(message, text=f"{message.text}\n{NO_VISION}", images=())


def with_retries(send: Callable[[], T]) -> T:
    """Send a request, again after a rate limit or an outage."""
    for pause in PAUSES:
        try:
            return send()
        except Failure as failure:
            wait = asked_wait(failure)
            if cause_of(failure) not in (Cause.RATE, Cause.OUTAGE) or (wait or 0) > MAX_WAIT_SECONDS:
                raise
            wait = pause if wait is None else wait
            log.warning("The model's provider failed (%s). Trying again in %.0f s.", failure.status or "no reply", wait)
            time.sleep(wait)
    return send()
