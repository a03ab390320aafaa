"""Telling a command from talk about one, by where it stands in its sentence."""

import re

# Enough to hold a sentence, and little enough that a text full of commands is read in linear time.
CONTEXT = 400

_CLAUSE_START = re.compile(r"\n|(?<!e\.g)(?<!i\.e)[.,;:!?…]\s|[,;!?(\[{\u2013\u2014\u3002\uff01\uff0c\uff1f]|\s--?\s")
_SENTENCE_START = re.compile(r"\n\n|(?<!e\.g)(?<!i\.e)[.!?…]\s")
_GREETING = re.compile(
    r"\b(?:hi|hey|hello|dear|good (?:morning|evening)|thanks|thank you|ok|okay|yes|lgtm|please|now|so|then|and)\b"
    r"|:[\w+-]+:",
    re.IGNORECASE,
)
# U+FFFC stands for a piece of code or a quote.
_WORD = re.compile(r"[\w\ufffc]")
_OPEN_QUOTATION = re.compile(r"""(?:(?<!\w)["'\u2018\u201c\u201e\u00ab])(?=\S|$)[^"'\u2019\u201c\u201d\u00bb\n]*$""")
_RESERVATION = re.compile(
    r"\b(?:not|no|never|nobody|dont|cannot|avoid|without|before|after|until|unless|if|when|once|later|tomorrow|yet)\b"
    r"|n['\u2019]t\b|\?",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"\s+(?:is|was|has|had|does|did|will|would|should|must|can|could|may|might|needs|seems|takes|works|fails|broke"
    r"|ran|uploads|\w+ed)\b",
    re.IGNORECASE,
)


def addresses_the_bot(text: str, start: int) -> bool:
    """Whether the bot's name at `start` has the `@` or begins a clause, perhaps after a greeting."""
    before = _context_before(text, start)
    if _OPEN_QUOTATION.search(before):
        return False
    clause = _CLAUSE_START.split(before)[-1]
    return text[start] == "@" or _is_greeting(clause)


def is_plain_order(text: str, start: int, end: int) -> bool:
    """Whether the command from `start` to `end` is clear enough for something that cannot be undone.

    It begins its line or ends its sentence, and that sentence is no question, denial, condition or statement about it.
    """
    context = _context_before(text, start)
    before = _SENTENCE_START.split(context)[-1]
    after = re.split(r"\n|(?<=[.!?])\s", text[end : end + CONTEXT])[0]
    if _RESERVATION.search(f"{before} {after}") or _PREDICATE.match(after):
        return False
    start_of_line = context.rpartition("\n")[2]
    return _is_greeting(start_of_line) or _is_greeting(after)


def _context_before(text: str, position: int) -> str:
    return text[max(position - CONTEXT, 0) : position]


def _is_greeting(text: str) -> bool:
    """Whether a text holds no word but a greeting."""
    return not _WORD.search(_GREETING.sub("", text))
