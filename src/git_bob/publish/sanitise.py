"""Text from a model, a plugin or an error, made unable to act: it pings nobody, closes nothing and embeds nothing."""

import html
import re

from git_bob.core.markdown import fenced, map_prose, parser, quoted, tokens
from git_bob.core.redact import redact
from git_bob.core.text import clip, one_line, printable

MAX_TEXT_LENGTH = 50_000
# Invisible, and no forge reads a name across it.
JOINER = "\u2060"

_MENTION = re.compile(r"(?<![A-Za-z0-9/])@(?=[\w*~\\\[&-])")
_CLOSING = re.compile(
    r"(?<![A-Za-z])(clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?|reopen(?:s|ed)?)"
    r"([*_~]*+):?\s*+(?:issues?\s+)?((?P<marks>[*_~\[\\]++(?:issues?\s+)?)?"
    r"(?:[\w./-]{0,200}+[#!]\d+|GH-\d+|<?https?://[^\s)]{0,300}/(?:issues|pull|work_items)/\d+>?)"
    r"(?(marks)[*_~]*+(?:\]\([^\s()]{0,300}\)[*_~]*+)?))",
    re.IGNORECASE,
)
_HTML = re.compile(r"(?<!\\)((?:\\\\)*)<(?!https?://[^\s<>]*>)(?=[A-Za-z/!?])")
_IMAGE = re.compile(r"(?<!!)!++(?=\[[^][]*+\]\()")
# As in `vec![1, 2]`. With a link definition anywhere in the post, it would be an image.
_LIKE_IMAGE = re.compile(r"(?<!\\)((?:\\\\)*)!(?=\[)")
_ENTITY = re.compile(r"&(?=#|(?!(?:lt|gt|amp|quot|nbsp);)\w+;)")
_QUICK_ACTION = re.compile(r"(?m)^([ \t]*)/(?=[A-Za-z])")
_HEADING = re.compile(r"(?m)^([ \t>]*)#{1,6}[ \t]++(.*)$")
_RULE = re.compile(r"(?m)^([ \t>]*)([-=]+)[ \t]*$")
_VERDICT_SIGNS = re.compile(r"[✅❌✔✓✗✖☑❎⚠🟢🔴]\ufe0f?|:(?:white_check_mark|heavy_check_mark|x|warning):")
_TICKED = re.compile(r"(?m)^([ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)+)\[[xX]\]")
_ALERT = re.compile(r"\[(?=![A-Z]+\])")
_CI_SKIP = re.compile(r"\[((?:skip|no) (?:ci|actions)|(?:ci|actions) skip)\]", re.IGNORECASE)
_TRAILER = re.compile(r"(?mi)^(co-authored-by|signed-off-by|reviewed-by|skip-checks):")
_NO_MARKUP = str.maketrans({mark: f"\\{mark}" for mark in "\\`*_[]|~"})
# What a token adds to the words that a reader sees, where that is not its text.
_SHOWN_AS = {"softbreak": " ", "hardbreak": " ", "code_inline": "`"}


def _harmless(text: str) -> str:
    return _MENTION.sub(f"@{JOINER}", _CLOSING.sub(r"\1\2 (see \3)", text))


def _prose(text: str) -> str:
    text = _LIKE_IMAGE.sub(r"\1\\!", _IMAGE.sub("", text))
    text = _HTML.sub(r"\1&lt;", _ENTITY.sub("&amp;", text))
    return _QUICK_ACTION.sub(r"\1\\/", _harmless(text))


def _modest(text: str) -> str:
    # A box is a person's to tick.
    text = _TICKED.sub(r"\1[ ]", _VERDICT_SIGNS.sub("", text))
    text = _RULE.sub(r"\1\\\2", _HEADING.sub(r"\1**\2**", text))
    return _prose(_ALERT.sub(r"\\[", re.sub(r"\\?\|", r"\\|", text)))


def safe(markdown: str, beside_evidence: bool = False) -> str:
    """Markdown that only shows. Beside evidence it also loses tables, headings and ticks, which are the program's."""
    text = clip(redact(printable(markdown)), MAX_TEXT_LENGTH).strip("\n").rstrip()
    changed = _closed(map_prose(text, _modest if beside_evidence else _prose))
    # The parser has the last word: where the rewriting missed something, all of it is shown as code.
    return fenced(text, "text") if _can_act(changed, beside_evidence) else changed


def quoted_words(markdown: str, limit: int) -> str:
    """A model's words as a quote beside the program's own, or nothing if there are none."""
    text = safe(clip(markdown, limit), beside_evidence=True)
    return quoted(text) if text else ""


def _closed(text: str) -> str:
    """A code block that is left open would swallow whatever the program writes next."""
    last = parser().parse(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def _can_act(text: str, beside_evidence: bool) -> bool:
    forbidden = {"html_block", "html_inline", "image", *(("table_open", "heading_open") if beside_evidence else ())}
    for token in tokens(text):
        shown = "".join(_SHOWN_AS.get(child.type, child.content) for child in token.children or ())
        if (
            token.type in forbidden
            or _CLOSING.search(shown)
            or (token.type == "text" and _MENTION.search(token.content))
        ):
            return True
    return False


def safe_line(text: str, limit: int = 200) -> str:
    """One line of Markdown, for a sentence or a list that the program writes."""
    line = one_line(redact(text), limit)
    # After a full stop, nothing can begin a block.
    inline = safe(f". {line}", beside_evidence=True)
    return inline[2:] if inline.startswith(". ") else html.escape(plain(line), quote=False).translate(_NO_MARKUP)


def plain(text: str) -> str:
    """Text for a title or a commit message, where a forge acts on words even inside backticks."""
    text = _CI_SKIP.sub(r"(\1)", _harmless(redact(printable(text))))
    return _TRAILER.sub(r"\1", text).strip()
