"""Asking a model: within the limits, counted and recorded."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from git_bob.agent.budget import Budget
from git_bob.core.chat import Message, Model, Prompt, Reply, ToolSpec, whole_answer
from git_bob.core.notes import Notes
from git_bob.core.redact import redact_known
from git_bob.core.text import encodable
from git_bob.core.tracing import Tracer, model_attributes
from git_bob.core.transcript import Transcript

# For servers that report no usage. It only serves the limits, and is never shown as a count.
CHARACTERS_PER_TOKEN = 4


def outgoing(text: str) -> str:
    """Make a text fit to be sent to a provider: valid Unicode, and without the job's secrets."""
    return redact_known(encodable(text))


@dataclass
class Meter:
    """Every request to a model passes through one of these. `model_name` is that of the last model in use."""

    budget: Budget = field(default_factory=Budget)
    transcript: Transcript = field(default_factory=Transcript)
    tracer: Tracer = field(default_factory=Tracer)
    notes: Notes = field(default_factory=Notes)
    model_name: str = ""

    def complete(self, model: Model, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """Get the model's next reply."""
        self.budget.check()
        named = model_attributes(model.name)
        with self.tracer.span("chat", named["gen_ai.request.model"], dict(named)) as attributes:
            reply = model.complete(system, messages, tools)
            attributes["gen_ai.usage.input_tokens"] = reply.usage.input
            attributes["gen_ai.usage.output_tokens"] = reply.usage.output
            attributes["gen_ai.usage.cache_read.input_tokens"] = reply.usage.cache_read

        characters = len(system) + len(reply.text) + sum(len(message.text) for message in messages)
        self.budget.add_step(reply.usage, estimated_tokens=characters // CHARACTERS_PER_TOKEN)
        self.transcript.add(reply)
        self.notes.add(reply.remark)
        self.model_name = model.name
        return reply

    def ask(self, model: Model, prompt: Prompt) -> str:
        """Get the model's answer to one message, without tools."""
        prompt = Prompt(outgoing(prompt.text), prompt.images)
        self.transcript.note("start", model=model.name, system="")
        self.transcript.add(prompt)
        with self.budget.clock.running():
            return whole_answer(partial(self.complete, model), prompt)
