"""Finding the test sets and the definitions in Julia code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from git_bob.checks.source.code import arguments_at

_TESTSET = re.compile(r"@(?:safe)?test(?:set|item)\b")
_TOKEN = re.compile(r"[][(){}]|(?<![\w.:@])[a-z]+(?: type)?(?![\w!])|\n")
_OPENS = {"begin", "for", "while", "if", "let", "function", "macro", "do", "try", "quote", "struct", "module"}
_OPENS |= {"baremodule", "abstract type", "primitive type"}
_TITLE = re.compile(r'"((?:\\.|\$\((?:[^()]|\([^()]*\))*\)|[^"\\])*)"')
_INTERPOLATION = re.compile(r"(?<!\\)\$(?:\w+|\((?:[^()]|\([^()]*\))*\))")
_SIGNATURE = re.compile(
    r"(?m)^[ \t]*(?:@[\w.]+ +)*(?:function +(?:\w+\.)*(\w+)!?\(|(?:\w+\.)*(\w+)!?\((?=.*\)[^=\n]*=(?!=)))"
)
_STRUCT = re.compile(r"(?ms)\bstruct +(\w+)[^\n;]*$(.*?)^\s*end\b")

# Stands in a title for what is known only at run time.
ANYTHING = "…"


@dataclass(frozen=True)
class Block:
    """A test set, with the positions of its first character and of the one after its last."""

    title: str
    start: int
    end: int


def testsets_in(text: str, bare: str) -> Iterator[Block]:
    """The test sets of a file, each before those inside it. `bare` is its skeleton."""
    for macro in _TESTSET.finditer(bare):
        keyword, body, end = _extent(bare, macro.end())
        title = _TITLE.search(text, macro.end(), body)
        if title:
            written = _INTERPOLATION.sub(ANYTHING, title[1])
            yield Block(re.sub(r'\\(["$\\])', r"\1", written), macro.start(), end)
        elif keyword == "for":
            yield Block(f"{ANYTHING} = {ANYTHING}", macro.start(), end)
        elif keyword == "begin" and not text[macro.end() : body].strip():
            yield Block("test set", macro.start(), end)


def is_named(titles: tuple[str, ...], names: tuple[str, ...]) -> bool:
    """Whether the names of a test set that ran can end in these titles. Sets in other files may enclose it."""
    if len(titles) > len(names):
        return False
    for title, name in zip(reversed(titles), reversed(names), strict=False):
        if not re.fullmatch(".*".join(map(re.escape, title.split(ANYTHING))), name, re.DOTALL):
            return False
    return True


def definitions_in(bare: str) -> set[str]:
    """The functions, macros and modules of a skeleton, without the `!` that a name may end in."""
    functions = {signature[1] or signature[2] for signature in _SIGNATURE.finditer(bare)}
    return functions.union(re.findall(r"\b(?:macro|module) +(\w+)", bare))


def parameters_in(bare: str) -> set[tuple[str, str]]:
    """Each function with each of its parameters. Those of a type's constructor are its fields."""
    found = set()
    for signature in _SIGNATURE.finditer(bare):
        for argument in arguments_at(bare, signature.end() - 1):
            for name in re.findall(r"(?:^|;)\s*(\w+)\b(?!\.)", argument):
                found.add((signature[1] or signature[2], name))
    for struct, body in _STRUCT.findall(bare):
        for name in re.findall(r"(?m)^\s*(?:const +)?(\w+) *(?:::|=|$)", body):
            found.add((struct, name))
    return found


def _extent(bare: str, start: int) -> tuple[str, int, int]:
    """The keyword that opens a macro's block, its position, and the block's end. A call has only its line."""
    keyword, body = "", start
    blocks = brackets = 0
    for token in _TOKEN.finditer(bare, start):
        word = token[0]
        if word in "([{":
            brackets += 1
        elif word in ")]}":
            brackets -= 1
        # Within brackets, `for` and `if` have no `end`, and `end` can be an index.
        elif brackets > 0:
            continue
        elif word in _OPENS:
            if not keyword:
                keyword, body = word, token.start()
            blocks += 1
        elif word == "end":
            blocks -= 1
            if blocks <= 0:
                return keyword, body, token.end()
        elif word == "\n" and not keyword:
            return "", token.start(), token.start()
    return keyword, body, len(bare)
