"""What earlier reviews of a pull request covered and found. All of it lies in their markers."""

import difflib
import hashlib
import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from git_bob.core.discussion import Discussion
from git_bob.core.errors import BobError
from git_bob.core.redact import redact
from git_bob.core.review import Finding, Review
from git_bob.core.text import one_line
from git_bob.core.threads import Post
from git_bob.git.diffs import FileDiff
from git_bob.git.store import Store

DIGEST = 6
MAX_UNREAD = 3000
MAX_COMMAND_LENGTH = 600
MAX_FINDINGS_LENGTH = 12_000


def digest(text: str) -> str:
    """A short fingerprint of a line or a path, whatever its white space."""
    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:DIGEST]


def _line_digests(lines: Iterable[str]) -> list[str]:
    filled = [line for line in lines if line.strip()]
    # A brace or an `else:` is everywhere, and says nothing about which code is meant.
    return [digest(line) for line in ([line for line in filled if len(line.strip()) > 7] or filled)[:8]]


@dataclass(frozen=True)
class Earlier:
    """A finding that was posted. `lines` holds the fingerprints of its code; `reproduce` is a command that did.

    `spots` holds those of each line together with the one above, which tells equal lines in a file apart.
    """

    path: str
    lines: list[str]
    said: str
    deleted: bool = False
    reproduce: str = ""
    spots: list[str] = field(default_factory=list)
    resolved: bool = False
    severity: str = ""
    # Its inline comment, if it has one, and its address. They are no part of its form in a marker.
    review_thread: int | None = None
    url: str = ""

    @classmethod
    def of(cls, finding: Finding) -> "Earlier":
        """What to remember of a finding."""
        anchor = finding.anchor
        said = one_line(redact(finding.comment), 120)
        command = ""
        if finding.status == "reproduced" and len(finding.reproduce) <= MAX_COMMAND_LENGTH:
            command = redact(finding.reproduce)
        if anchor is None:
            return cls(
                redact(finding.path),
                _line_digests(finding.quote.split("\n")),
                said,
                True,
                command,
                severity=finding.severity,
            )
        pairs = itertools.pairwise([anchor.above, *anchor.lines])
        spots = _line_digests(above + line for above, line in pairs if line.strip())
        return cls(
            redact(finding.path),
            _line_digests(anchor.lines),
            said,
            anchor.deleted,
            command,
            spots,
            severity=finding.severity,
        )

    @classmethod
    def read(cls, facts: dict[str, Any], resolved: bool, post: Post) -> "Earlier":
        """From its form in a marker, to which a later release may have added."""
        known = {name: facts[name] for name in cls.__annotations__ if name in facts}
        # The first release's markers have no severity, but its inline comments begin with it.
        if post.body.startswith("**High**"):
            known.setdefault("severity", "high")
        review_thread = post.id if post.kind == "review-comment" else None
        return replace(cls(**known), resolved=resolved, review_thread=review_thread)

    @property
    def key(self) -> str:
        """Its name in later markers."""
        return digest("".join(self.lines) + self.said)

    def facts(self) -> dict[str, Any]:
        """Its form in a marker."""
        fields = vars(replace(self, review_thread=None, url=""))
        return {name: value for name, value in fields.items() if value or name in ("lines", "said", "path")}

    def is_repeated_by(self, finding: Finding) -> bool:
        """Whether a finding is about the same code, or says the same thing."""
        new = Earlier.of(finding)
        likeness = difflib.SequenceMatcher(None, self.said, new.said).ratio()
        same_code = not set(self.lines).isdisjoint(new.lines)
        same_spot = not set(self.spots).isdisjoint(new.spots)
        return new.path == self.path and (same_spot or likeness > (0.5 if same_code else 0.9))

    def after(self, renames: dict[str, str]) -> "Earlier":
        """The same finding, in the file that its own has become."""
        return replace(self, path=renames.get(self.path, self.path))

    def lines_are_gone(self, text: str) -> bool:
        """Whether the file no longer holds the code that it was about."""
        return not self.deleted and not set(self.lines) <= set(map(digest, text.split("\n")))


@dataclass(frozen=True)
class Memory:
    """`commit` and `base` are those of the last review, and `unread` the fingerprints of the paths that it missed."""

    commit: str = ""
    base: str = ""
    unread: set[str] = field(default_factory=set)
    partly_read: dict[str, int] = field(default_factory=dict)
    findings: list[Earlier] = field(default_factory=list)
    renames: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, discussion: Discussion) -> "Memory":
        """Read the bot's own posts on the pull request."""
        resolved = {thread.posts[0].id for thread in discussion.review_threads if thread.resolved}
        posts = sorted(discussion.own_posts(), key=lambda item: item[0].created.timestamp() if item[0].created else 0)
        known: dict[str, Earlier] = {}
        last: dict[str, Any] = {}
        for post, marker in posts:
            facts = marker.facts
            for key in facts.get("fixed", []):
                known.pop(key, None)
            known = {key: earlier.after(facts.get("moved", {})) for key, earlier in known.items()}
            for fields in facts.get("findings", []):
                is_inline = post.kind == "review-comment"
                earlier = Earlier.read(fields, is_inline and post.id in resolved, post)
                earlier = replace(earlier, url=discussion.forge.post_url(discussion.request.issue.thread, post))
                # The review's own marker keeps a finding known even if somebody deletes its inline comment.
                if is_inline or earlier.key not in known:
                    known[earlier.key] = earlier
            if "reviewed" in facts:
                last = facts
        digests = last.get("unread", "")
        unread = {digests[start : start + DIGEST] for start in range(0, len(digests), DIGEST)}
        return cls(last.get("reviewed", ""), last.get("base", ""), unread, last.get("partly", {}), list(known.values()))

    def after_renames(self, diffs: list[FileDiff]) -> "Memory":
        """Give the same memory, with the findings at the new names of their files."""
        paths = {earlier.path for earlier in self.findings}
        renames = {diff.old_path: diff.path for diff in diffs if diff.status == "R" and diff.old_path in paths}
        return replace(self, findings=[earlier.after(renames) for earlier in self.findings], renames=renames)

    def seen_tree(self, store: Store, base: str) -> str | None:
        """What the last review saw, moved onto today's base. None if a force-push or a conflict has lost it."""
        try:
            commit = store.pin(self.commit)
            return commit if self.base == base else store.rebased(store.pin(self.base), commit, base)
        except BobError:
            return None


def to_remember(review: Review, memory: Memory, fixed: Iterable[Earlier], steered: bool) -> dict[str, Any]:
    """The facts for a review's marker. One that was `steered` to one subject does not count as having read it all."""
    coverage = review.coverage
    findings = [Earlier.of(finding).facts() for finding in (*review.findings, *review.more)]
    sizes = itertools.accumulate(len(json.dumps(finding)) for finding in findings)
    facts: dict[str, Any] = {
        "findings": [finding for finding, size in zip(findings, sizes, strict=True) if size <= MAX_FINDINGS_LENGTH],
        "fixed": [earlier.key for earlier in fixed],
        "moved": memory.renames,
    }
    if len(coverage.unread) <= MAX_UNREAD and not steered:
        facts |= {"reviewed": coverage.commit, "base": coverage.base, "partly": coverage.partly_read}
        facts["unread"] = "".join(map(digest, coverage.unread))
    return {name: value for name, value in facts.items() if value}
