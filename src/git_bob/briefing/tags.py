"""The labelled parts of a prompt."""

import html
import re

from git_bob.core.text import clip

MAX_POST_LENGTH = 20_000

_OUR_TAGS = re.compile(
    r"<(?=/?(?:thread|post|request|review_thread|ci_job|diff|attachment|repository|instructions)\b)", re.I
)


def tagged(tag: str, text: str, **attributes: object) -> str:
    """Put a text between tags."""
    labels = "".join(f' {name}="{html.escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{labels}>\n{text}\n</{tag}>"


def untrusted(text: str, limit: int = MAX_POST_LENGTH) -> str:
    """Make somebody's text unable to close our tags, or to pose as another's post."""
    return _OUR_TAGS.sub("&lt;", clip(text, limit))
