"""The one value that carries a request's state."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from git_bob.core.budget import Budget
from git_bob.core.chat import Message, Model, Prompt, Reply, ToolSpec, whole_answer
from git_bob.core.forge import Forge
from git_bob.core.marker import Marker, read_marker
from git_bob.core.redact import redact_known
from git_bob.core.settings import Settings
from git_bob.core.text import encodable
from git_bob.core.threads import Post, PullRequest, Request, ReviewThread
from git_bob.core.tracing import Tracer, model_attributes
from git_bob.core.transcript import Transcript

# For servers that report no usage. It only serves the limits, and is never shown as a count.
CHARACTERS_PER_TOKEN = 4

OutcomeKind = Literal[
    "ignored",
    "refused",
    "repeated",
    "answered",
    "unchanged",
    "branch",
    "pull-request",
    "draft",
    "committed",
    "question",
    "reviewed",
    "checked",
    "split",
    "deployed",
    "done",
    "stopped",
    "failed",
]


@dataclass
class Outcome:
    """How a request ended: the action's outputs, the text that was posted, and what `--json` prints."""

    kind: OutcomeKind = "done"
    branch: str = ""
    pull_request: str = ""
    report: str = ""
    verdict: str = ""
    lead: str = ""
    data: dict[str, Any] = field(default_factory=dict)

    @property
    def exit_code(self) -> int:
        """Non-zero where the request was not served to its end."""
        return int(self.kind in ("stopped", "failed"))


@dataclass(frozen=True)
class Rules:
    """What the maintainers decided. It comes from the default branch, at `commit`, never from a pull request."""

    commit: str = ""
    settings: Settings = field(default_factory=Settings)
    hidden: str = ""
    instruction_files: dict[str, str] = field(default_factory=dict)


@dataclass
class Job:
    """One request being served. Plugins may rely on `text`, `author`, `thread`, `ask` and `reply` alone."""

    request: Request
    forge: Forge
    checkout: Path
    scratch: Path
    transcript: Transcript
    read_rules: Callable[["Job"], Rules]
    connect: Callable[["Job"], Model]
    describe: Callable[["Job"], str]
    send: Callable[["Job", str], None]
    log_url: str = ""
    ask_person: Callable[[str], str] | None = None
    budget: Budget = field(default_factory=Budget)
    outcome: Outcome = field(default_factory=Outcome)
    tracer: Tracer = field(default_factory=Tracer)
    cleanup: ExitStack = field(default_factory=ExitStack)
    notes: list[str] = field(default_factory=list)
    model_name: str = ""
    status: Post | None = None
    status_time: float = 0

    @property
    def text(self) -> str:
        """The words that follow the trigger."""
        return self.request.command.arguments

    @property
    def author(self) -> str:
        """The login of the person who asked."""
        return self.request.post.author

    def thread(self) -> str:
        """The conversation as a model gets it: with each author's role, and without hidden text."""
        return self.describe(self)

    def ask(self, message: str) -> str:
        """Put one question to the job's model, within the job's limits."""
        return self.ask_about(Prompt(message))

    def reply(self, text: str) -> None:
        """Post Markdown in the thread, with secrets removed and mentions and closing keywords made inert."""
        self.send(self, text)

    def ask_about(self, prompt: Prompt) -> str:
        """As `ask`, with pictures."""
        prompt = Prompt(redact_known(encodable(prompt.text)), prompt.images)
        self.transcript.note("start", model=self.model.name, system="")
        self.transcript.add(prompt)
        with self.budget.clock():
            return whole_answer(self.complete, prompt)

    def complete(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        """One step of the model: within the limits, counted, and recorded."""
        model = self.model
        self.budget.check()
        named = model_attributes(model.name)
        with self.tracer.span("chat", named["gen_ai.request.model"], dict(named)) as attributes:
            reply = model.complete(system, messages, tools)
            attributes["gen_ai.usage.input_tokens"] = reply.usage.input
            attributes["gen_ai.usage.output_tokens"] = reply.usage.output
            attributes["gen_ai.usage.cache_read.input_tokens"] = reply.usage.cache_read
        size = len(system) + sum(len(message.text) for message in (*messages, reply))
        self.budget.spend(reply.usage, estimate=size // CHARACTERS_PER_TOKEN)
        self.transcript.add(reply)
        self.model_name = model.name
        if reply.remark:
            self.note(reply.remark)
        return reply

    def note(self, text: str) -> None:
        """Keep a remark for the final report."""
        if text not in self.notes:
            self.notes.append(text)

    @cached_property
    def rules(self) -> Rules:
        """What the maintainers decided, read on first use: `help` works even where the settings are broken."""
        rules = self.read_rules(self)
        self.budget.limits = rules.settings.limits
        return rules

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self.rules.settings

    @cached_property
    def model(self) -> Model:
        """The model, connected on first use."""
        model = self.connect(self)
        self.model_name = model.name
        return model

    @cached_property
    def comments(self) -> list[Post]:
        """The main conversation, as it was when the job began."""
        return self.forge.comments(self.request.issue.number)

    @cached_property
    def pull(self) -> PullRequest | None:
        """The pull request that the request was made on."""
        issue = self.request.issue
        return self.forge.pull_request(issue.number) if issue.is_pull else None

    @cached_property
    def reviews(self) -> list[Post]:
        """The main texts of that pull request's reviews."""
        issue = self.request.issue
        return self.forge.reviews(issue.number) if issue.is_pull else []

    @cached_property
    def review_threads(self) -> list[ReviewThread]:
        """The inline conversations of that pull request."""
        issue = self.request.issue
        return self.forge.review_threads(issue.number) if issue.is_pull else []

    def marker_of(self, post: Post | PullRequest) -> Marker | None:
        """A post's marker, if the bot's own account wrote it."""
        marker = read_marker(post.body)
        return marker if marker and self.forge.is_me(post.author) else None

    def own_posts(self) -> list[tuple[Post, Marker]]:
        """What the bot has posted in this thread."""
        posts = [*self.comments, *self.reviews, *(post for thread in self.review_threads for post in thread.posts)]
        marked = ((post, self.marker_of(post)) for post in posts)
        return [(post, marker) for post, marker in marked if marker and marker.thread == self.request.issue.number]
