"""A post in the dialect of Markdown that Gitea and Forgejo show."""

from git_bob.core.markdown import fenced
from git_bob.core.review import Anchor
from git_bob.forges.fences import Fence, map_fences


def with_suggestions_as_diffs(anchor: Anchor, body: str) -> str:
    """Write each suggestion as a diff. These forges cannot apply one, and would show it as unexplained code."""

    def as_diff(fence: Fence) -> str:
        if fence.label != "suggestion":
            return fence.source
        lines = [f"-{line}" for line in anchor.lines]
        if fence.content.strip():
            lines += [f"+{line}" for line in fence.content.removesuffix("\n").split("\n")]
        return "Suggested change:\n\n" + fenced("\n".join(lines), "diff")

    return map_fences(body, as_diff)
