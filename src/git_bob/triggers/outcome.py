"""How a request ended."""

from dataclasses import dataclass, field
from typing import Any, Literal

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
