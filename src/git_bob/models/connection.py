"""A provider's model: retries, and fallbacks where a server lacks tool calls or vision."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from git_bob.core.chat import Message, Reply, ToolSpec, Usage
from git_bob.core.environ import env
from git_bob.core.errors import ContextExceeded, ModelError
from git_bob.core.log import log
from git_bob.models import prices, text_protocol
from git_bob.models.diagnosis import Cause, cause_of, declined, explain
from git_bob.models.retries import with_retries
from git_bob.models.service import Service, load_wire
from git_bob.models.wire import NO_VISION, Endpoint, Failure, Refusal, Wire

_HAS_VISION = re.compile("pixtral|mistral-medium")


class Connection:
    """The `Model` behind every row of the provider table."""

    def __init__(self, service: Service, endpoint: Endpoint) -> None:
        self.service = service
        self.endpoint = endpoint
        self.native_tools = env("GIT_BOB_TEXT_PROTOCOL").lower() in ("", "0", "false")
        self.vision = True
        if not endpoint.model:
            self.endpoint = replace(endpoint, model=self._first_model())

    @property
    def name(self) -> str:
        """The name to show to people."""
        return f"{self.service.prefixes[0]}:{self.endpoint.model}"

    @cached_property
    def context_window(self) -> int | None:
        """How many tokens fit into this model or, if the price list lacks it, into its stand-in."""
        for model in (self.endpoint.model, self.service.priced_like):
            window = prices.context_window(self.service.prices, model)
            if window:
                return window
        return None

    @cached_property
    def wire(self) -> Wire:
        """The client for the service's protocol. Its SDK is imported on first use."""
        wire_class = load_wire(self.service.protocol)
        return wire_class(self.endpoint)

    def complete(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """The next reply. Where the server rejects tools or pictures, the request is repeated without them."""
        if self.native_tools and self.service.protocol == "chat" and _ignores_tools(messages, tools):
            self._give_up_native_tools()
        has_pictures = any(not isinstance(message, Reply) and message.images for message in messages)
        if has_pictures:
            self._switch_to_vision_model()

        try:
            reply = with_retries(lambda: self._send(system, messages, tools))
        except Refusal as refusal:
            raise ModelError(declined(self.service, self.endpoint.model, str(refusal))) from refusal
        except Failure as failure:
            self._fall_back_or_raise(failure, tools)
            return self.complete(system, messages, tools)

        remark = ""
        if has_pictures and not self.vision:
            remark = f"`{self.name}` cannot see pictures, so it worked without them."
        return replace(reply, usage=self._with_cost(reply.usage), remark=remark)

    def _send(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        if not self.vision:
            messages = [_without_images(message) for message in messages]
        if self.native_tools or not tools:
            reply = self.wire.send(system, messages, tools)
        else:
            reply = self.wire.send(text_protocol.instructions(system, tools), text_protocol.as_text(messages), [])
        return text_protocol.understood(reply, tools, tagged=not self.native_tools)

    def _fall_back_or_raise(self, failure: Failure, tools: Sequence[ToolSpec]) -> None:
        """Switch off the feature that a failure names. Any other failure is raised, explained for a person."""
        cause = cause_of(failure)
        if cause is Cause.NO_TOOLS and self.native_tools and tools:
            self._give_up_native_tools()
        elif cause is Cause.NO_IMAGES and self.vision:
            log.info("The model cannot see pictures. Going on without them.")
            self.vision = False
        elif cause is Cause.CONTEXT:
            raise ContextExceeded(explain(self.service, self.endpoint.model, failure)) from failure
        else:
            raise ModelError(explain(self.service, self.endpoint.model, failure)) from failure

    def _give_up_native_tools(self) -> None:
        log.info("The server makes no tool calls. Going on through the text protocol.")
        self.native_tools = False

    def _switch_to_vision_model(self) -> None:
        """Go on with the service's model for pictures, if it has one and the present model cannot see."""
        if not self.service.vision_model or _HAS_VISION.search(self.endpoint.model):
            return
        log.info("Going on with %s, which can see pictures.", self.service.vision_model)
        self.endpoint = replace(self.endpoint, model=self.service.vision_model)
        for cached in ("wire", "context_window"):
            vars(self).pop(cached, None)

    def _with_cost(self, usage: Usage) -> Usage:
        """The usage with its price or, where that is unknown, with a guess."""
        cost = prices.cost(self.service.prices, self.endpoint.model, usage)
        if cost is not None:
            return replace(usage, cost=cost, guessed_cost=0)
        guess = prices.cost(self.service.prices, self.service.priced_like, usage)
        return replace(usage, cost=None, guessed_cost=guess or 0)

    def _first_model(self) -> str:
        """The first chat model that the service lists."""
        from git_bob.models.chat_completions import first_model

        try:
            model = with_retries(lambda: first_model(self.endpoint))
        except Failure as failure:
            if cause_of(failure) is not Cause.MODEL:
                raise ModelError(explain(self.service, "", failure)) from failure
            model = ""
        if not model:
            example = f"`{self.service.prefixes[0]}:<model>`"
            raise ModelError(f"{self.service.title} lists no model. Name one, as in {example}. {self.service.remark}")
        return model


def _ignores_tools(messages: Sequence[Message], tools: Sequence[ToolSpec]) -> bool:
    """Whether there were two replies or more, and none held a call.

    llama-server drops `tools` without a word where the chat template has none.
    """
    replies = [message for message in messages if isinstance(message, Reply)]
    return bool(tools) and len(replies) >= 2 and not any(reply.calls for reply in replies)


def _without_images(message: Message) -> Message:
    if isinstance(message, Reply) or not message.images:
        return message
    return replace(message, text=f"{message.text}\n{NO_VISION}", images=())
