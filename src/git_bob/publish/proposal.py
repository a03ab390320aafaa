"""A piece of work that is ready to be published, and the place where it goes."""

from dataclasses import dataclass, field

from git_bob.checks.evidence import Evidence
from git_bob.checks.verdict import Verdict, judge
from git_bob.core.threads import PullRequest
from git_bob.workspace.checking import Checking
from git_bob.workspace.tree import Frozen
from git_bob.workspace.workspace import Workspace


@dataclass(frozen=True)
class Destination:
    """Where work begins, and where it goes.

    `start` is the commit to work on, and `base` the one that evidence compares with. The commit goes to `branch`, or
    to a new branch named after `stem`, whose pull request asks to be merged `into` a third. `pull` is the open pull
    request of `branch`. Where `start` holds an outsider's code, `trusted` is a commit that does not.
    """

    start: str
    base: str
    stem: str
    into: str
    branch: str = ""
    pull: PullRequest | None = None
    own: bool = True
    trusted: str = ""


@dataclass
class Work:
    """What the model left behind. `halted` or `question` says why it is not finished."""

    workspace: Workspace
    checker: Checking
    frozen: Frozen
    title: str = ""
    summary: str = ""
    verify: str = ""
    evidence: Evidence = field(default_factory=Evidence)
    halted: str = ""
    question: str = ""
    gallery: str = ""
    steps: list[str] = field(default_factory=list)

    @property
    def finished(self) -> bool:
        """Whether the model said that it was done."""
        return not (self.halted or self.question)

    @property
    def verdict(self) -> Verdict:
        """What the evidence shows."""
        return judge(self.evidence)

    @property
    def draft(self) -> bool:
        """Whether the work is not fit to be merged."""
        return not self.finished or self.verdict is Verdict.FAILS
