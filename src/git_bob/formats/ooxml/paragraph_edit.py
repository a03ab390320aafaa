"""Changing a paragraph's text so that only the runs of the changed words are touched."""

import copy
import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, groupby

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line
from git_bob.formats.ooxml.outline import Element, Paragraph, Piece, append_spans, format_of, name_of
from git_bob.formats.ooxml.spans import PLAIN, Marks, Span, parse, text_of
from git_bob.formats.pairing import opcodes

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[^\W\d\u2e80-\U0010ffff]+|\d+|.", re.DOTALL)
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass(frozen=True)
class _Character:
    """One character of the old text: its piece, its offset there, and the marks that it was shown with."""

    piece: Piece
    offset: int
    shown: Marks

    @property
    def has_hidden_link(self) -> bool:
        """Whether it is in a link that the shown text left out."""
        return self.piece.span.marks.link != self.shown.link


def rewrite(paragraph: Paragraph, shown: str, wanted: str) -> None:
    """Turn a paragraph that was shown as one line of Markdown into another."""
    if shown == wanted:
        return
    old = parse(shown)
    new = parse(wanted)
    if text_of(old) != paragraph.text:
        raise ToolError("This paragraph holds characters that cannot be edited as text. Use code on it.")
    if any(span.image and span.text not in paragraph.text for span in new):
        raise ToolError("An image cannot be changed or put inside a paragraph. Give a new one a line of its own.")
    if paragraph.pieces:
        _Rewrite(paragraph, old, new).apply()
    else:
        append_spans(paragraph.runs, paragraph.element, new)


class _Rewrite:
    """One change of a paragraph. The runs that it touches are split into characters, changed, and joined again."""

    def __init__(self, paragraph: Paragraph, old: list[Span], new: list[Span]) -> None:
        self.paragraph = paragraph
        self.runs = paragraph.runs
        self.characters = _characters(paragraph, old)
        self.old_text = paragraph.text
        self.new_text = text_of(new)
        self.new_marks = _marks_per_character(new)
        self.formats = {piece.run: format_of(piece.run) for piece in paragraph.pieces}
        self.format_counts = Counter(self.formats[character.piece.run] for character in self.characters)
        self.splitter = _RunSplitter()

    def apply(self) -> None:
        """Replace what lies between the characters that stay, and then give those their new marks."""
        kept = self._align(range(len(self.old_text)), range(len(self.new_text)))
        old_start = new_start = 0
        for old_index, new_index in sorted(kept.items()):
            self._replace(range(old_start, old_index), range(new_start, new_index))
            old_start = old_index + 1
            new_start = new_index + 1
        self._replace(range(old_start, len(self.old_text)), range(new_start, len(self.new_text)))

        for old_index, new_index in kept.items():
            self._set_marks(self.characters[old_index], self.new_marks[new_index])
        self.runs.tidy(self.paragraph.element)
        self.splitter.join(self.paragraph.element)

    def _align(self, old: range, new: range) -> dict[int, int]:
        """For each old index that stays, its new index. Whatever is fixed must be found again, whole."""
        matches = _match_words(self.old_text[old.start : old.stop], self.new_text[new.start : new.stop])
        kept = {old.start + old_offset: new.start + new_offset for old_offset, new_offset in matches.items()}
        for fixed, group in groupby(old, key=lambda index: self.characters[index].piece.fixed):
            indexes = list(group)
            if fixed is None or _stays_whole(indexes, kept):
                continue
            # The diff of words broke it up. Pin it to where its text is now, and align both sides anew.
            start = indexes[0]
            stop = indexes[-1] + 1
            text = self.old_text[start:stop]
            match = _pattern_for(text).search(self.new_text, new.start, new.stop)
            if match is None:
                raise _would_damage(text, fixed.what)
            left = self._align(range(old.start, start), range(new.start, match.start()))
            pinned = dict(zip(indexes, range(match.start(), match.end()), strict=True))
            right = self._align(range(stop, old.stop), range(match.end(), new.stop))
            return left | pinned | right
        return kept

    def _replace(self, old: range, new: range) -> None:
        """Put a range of the new text in the place of a range of the old. Either may be empty."""
        if not old and not new:
            return
        replaced = [self._isolate(self.characters[index]) for index in old]
        anchor = replaced[0] if replaced else self._element_before(old.start)
        for span in self._new_spans(new):
            anchor = self._insert(span, anchor, self._format_source(old, span.marks))
        for run in replaced:
            run.getparent().remove(run)

    def _new_spans(self, new: range) -> list[Span]:
        """A range of the new text, cut where its marks change. Each line break is a span of its own."""
        spans = []
        for marks, group in groupby(new, key=lambda index: self.new_marks[index]):
            text = "".join(self.new_text[index] for index in group)
            spans += [Span(part, marks) for part in re.split("(\n)", text) if part]
        return spans

    def _insert(self, span: Span, anchor: Element | None, source: _Character | None) -> Element:
        """Add a run in the format of `source`, after `anchor` or else at the paragraph's start, and return it."""
        if source is None:
            run = self.runs.new(span.text, None)
            self.splitter.origins[run] = run
            link = ""
            changes = PLAIN.changes_to(span.marks)
        else:
            run = self.runs.new(span.text, source.piece.run)
            self.splitter.origins[run] = source.piece.run
            link = source.piece.span.marks.link
            changes = source.shown.changes_to(span.marks)
        if anchor is None:
            self.paragraph.element.insert(0, run)
        else:
            anchor.addnext(run)
        # A link is a matter of where the run lies, so it is set even if the source has the same.
        self.runs.mark(run, {"link": link} | changes)
        return run

    def _format_source(self, old: range, marks: Marks) -> _Character | None:
        """The character whose format new text takes: one that it replaces, else a neighbour, else the most usual."""
        replaced = self._visible(old)
        before = self._visible(range(old.start))
        after = self._visible(range(old.stop, len(self.old_text)))
        neighbours = [character for character in before[-1:] + after[:1] if not character.has_hidden_link]
        anywhere = [character for character in before + replaced + after if not character.has_hidden_link]
        choices = (replaced, neighbours, anywhere)

        # One that has the wanted marks already is best, wherever it is.
        for characters in choices:
            with_same_marks = [character for character in characters if character.shown == marks]
            if with_same_marks:
                return self._most_usual(with_same_marks)
        for characters in choices:
            if characters:
                return self._most_usual(characters)
        return None

    def _visible(self, old: range) -> list[_Character]:
        """The characters of a range that are neither white space nor fixed."""
        characters = [self.characters[index] for index in old if not self.old_text[index].isspace()]
        return [character for character in characters if not character.piece.fixed]

    def _most_usual(self, characters: list[_Character]) -> _Character:
        return max(characters, key=lambda character: self.format_counts[self.formats[character.piece.run]])

    def _element_before(self, index: int) -> Element | None:
        """The element after which text goes that is inserted at an index. None at the paragraph's very start."""
        if index == 0:
            return self._element_before_text()
        character = self.characters[index - 1]
        fixed = character.piece.fixed
        if fixed is None:
            return self._isolate(character)
        if fixed.end is None or self.paragraph.element not in fixed.end.iterancestors():
            raise _would_damage(self.old_text, fixed.what)
        return self.splitter.isolate(fixed.end, -1)

    def _element_before_text(self) -> Element | None:
        first = self.characters[0]
        if first.piece.fixed:
            return self.paragraph.element.find("{*}pPr")
        run = self._isolate(first)
        if run.getparent() is self.paragraph.element:
            return run.getprevious()
        return run.getparent().getprevious()

    def _set_marks(self, character: _Character, marks: Marks) -> None:
        changes = character.shown.changes_to(marks)
        if not changes or name_of(character.piece.node) != "t":
            return
        if character.piece.fixed and "link" in changes:
            return
        self.runs.mark(self._isolate(character), changes)

    def _isolate(self, character: _Character) -> Element:
        return self.splitter.isolate(character.piece.node, character.offset)


class _RunSplitter:
    """Splits runs into one for each character, and joins those again that still look the same."""

    def __init__(self) -> None:
        # For each node of a run that was split, the runs that now hold its characters.
        self.split_runs: dict[Element, list[Element]] = {}
        # For each new run, the old one that it was made from. Only runs of one origin are joined.
        self.origins: dict[Element, Element] = {}

    def isolate(self, node: Element, offset: int) -> Element:
        """The run that holds one character of a node and nothing else, or the node itself if it is in no run."""
        if node not in self.split_runs:
            if name_of(node.getparent()) != "r":
                return node
            self._split(node.getparent())
        if name_of(node) == "t":
            return self.split_runs[node][offset]
        return self.split_runs[node][0]

    def _split(self, run: Element) -> None:
        nodes = _content_of(run)
        for node in nodes:
            run.remove(node)
        for node in nodes:
            self.split_runs[node] = []
            for part in _single_characters(node):
                single = copy.deepcopy(run)
                single.append(part)
                run.addprevious(single)
                self.split_runs[node].append(single)
                self.origins[single] = run
        run.getparent().remove(run)

    def join(self, paragraph: Element) -> None:
        """Join neighbouring runs that have the same origin and format."""
        for run in list(paragraph.iter("{*}r")):
            previous = run.getprevious()
            same_origin = run in self.origins and self.origins.get(previous) is self.origins[run]
            if same_origin and name_of(previous) == "r" and format_of(previous) == format_of(run):
                _merge_into(previous, run)


def _marks_per_character(spans: list[Span]) -> list[Marks]:
    marks = []
    for span in spans:
        marks += [span.marks] * len(span.text)
    return marks


def _characters(paragraph: Paragraph, shown: list[Span]) -> list[_Character]:
    marks = iter(_marks_per_character(shown))
    characters = []
    for piece in paragraph.pieces:
        for offset in range(len(piece.span.text)):
            characters.append(_Character(piece, offset, next(marks)))
    return characters


def _match_words(old: str, new: str) -> dict[int, int]:
    """For each old index in a word that stays, its new index."""
    old_words = _WORD.findall(old)
    new_words = _WORD.findall(new)
    old_starts = list(accumulate(map(len, old_words), initial=0))
    new_starts = list(accumulate(map(len, new_words), initial=0))
    kept: dict[int, int] = {}
    for step in opcodes(old_words, new_words):
        if step.tag == "equal":
            old_indexes = range(old_starts[step.old.start], old_starts[step.old.stop])
            new_indexes = range(new_starts[step.new.start], new_starts[step.new.stop])
            kept.update(zip(old_indexes, new_indexes, strict=True))
    return kept


def _stays_whole(indexes: list[int], kept: dict[int, int]) -> bool:
    """Whether all these characters stay, with nothing new between them."""
    if not all(index in kept for index in indexes):
        return False
    shifts = {kept[index] - index for index in indexes}
    return len(shifts) == 1


def _pattern_for(text: str) -> re.Pattern[str]:
    """A pattern that finds a text, but not as part of a longer number."""
    pattern = re.escape(text)
    if text[0].isdigit():
        pattern = r"(?<!\d)" + pattern
    if text[-1].isdigit():
        pattern += r"(?!\d)"
    return re.compile(pattern)


def _content_of(run: Element) -> list[Element]:
    return [child for child in run if name_of(child) != "rPr"]


def _single_characters(node: Element) -> list[Element]:
    """A text node as one node for each character. Any other node stays whole."""
    if name_of(node) != "t":
        return [node]
    return [_text_node_like(node, character) for character in node.text or ""]


def _merge_into(previous: Element, run: Element) -> None:
    for node in _content_of(run):
        if name_of(node) == "t" and name_of(previous[-1]) == "t":
            previous.replace(previous[-1], _text_node_like(node, previous[-1].text + node.text))
        else:
            previous.append(node)
    run.getparent().remove(run)


def _text_node_like(node: Element, text: str) -> Element:
    new_node = node.makeelement(node.tag)
    new_node.text = text
    # Word drops white space at the ends unless told otherwise. PowerPoint keeps it, and forbids the attribute.
    if text != text.strip() and "wordprocessingml" in node.tag:
        new_node.set(_XML_SPACE, "preserve")
    return new_node


def _would_damage(text: str, what: str) -> ToolError:
    return ToolError(
        f"Nothing was changed: `{one_line(text, 80)}` is {what}, which this edit would damage. Keep it as it is, "
        "in the same paragraph and order, and change the text around it."
    )
