"""What a shell command starts, itself or through the scripts of `package.json` and the rules of a Makefile."""

import re
import shlex
from itertools import pairwise
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.checks.source.code import language_of
from git_bob.checks.source.inner import builds
from git_bob.ecosystems import linters, npm
from git_bob.ecosystems.makefile import MAKEFILES, rules_from, targets_in

_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|(?:ba|z)?sh|Rscript|julia|ruby|perl|php|lua|tsx|source|\.)")
_SEPARATORS = {";", "&&", "||", "|", "(", "then", "do"}
_TEXT_TOOL = re.compile(
    r"[ef]?grep|rg|test|\[\[?|cat|diff|cmp|ls|head|tail|wc|sed|awk|git|find|stat|file|jq|yq|\w+sum|unzip|xmllint"
)
_SHELL = re.compile(r"cd|echo|printf|true|false|exit|set|export|if|fi|else|npm|pnpm|yarn|make")
# With the compilers, and the commands of `go` and `cargo`, that run none of the code.
_LINTERS = linters.ALL | {"tsc", "py_compile", "compileall", "vet", "clippy", "fmt"}
# As a script's argument, these are more likely to mean something else.
_COMMON_WORDS = {"biome", "black", "remark", "standard"}


def words_of(command: str) -> list[str]:
    """A shell command as words and operators."""
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def programs_in(command: str) -> list[list[str]]:
    """The simple commands of a shell command, each without the variables that are set before it."""
    programs: list[list[str]] = [[]]
    for word in words_of(command):
        if word in _SEPARATORS:
            programs.append([])
        elif programs[-1] or not re.match(r"\w+=|[!)]$", word):
            programs[-1].append(word)
    return [program for program in programs if program]


def scripts_in(command: str, files: Files) -> set[str]:
    """The files that a command starts as programs, itself or through `npm test` or `make test`."""
    return started_by([command, *named_by(command, files)], PurePosixPath(), files)


def started_by(lines: list[str], folder: PurePosixPath, files: Files) -> set[str]:
    """The files that some lines start as programs, when they begin in a folder. `configure` belongs to the build."""
    scripts = set()
    for program in programs_in("\n".join(lines)):
        if program[0] == "cd" and program[1:]:
            folder /= program[1]
        operands = [word for word in program[1:] if not word.startswith("-")]
        started = operands[:1] if _INTERPRETER.fullmatch(program[0]) and "-m" not in program else program[:1]
        scripts |= {str(folder / word) for word in started} & files.paths
    return {script for script in scripts if PurePosixPath(script).name != "configure"}


def named_by(command: str, files: Files) -> list[str]:
    """The lines of the `npm` scripts and `make` rules that a command itself names."""
    return _lines_for(command, folder_of(command), files, hooks=False)


def spelled_out(command: str, files: Files) -> str:
    """A command, followed by all that its `npm` scripts and `make` rules stand for, and theirs in turn."""
    lines = [command]
    for line in lines:
        for inner in _lines_for(line, folder_of(command), files, hooks=True):
            if inner not in lines:
                lines.append(inner)
    return "\n".join(lines)


def only_reads(command: str, changed: list[str]) -> bool:
    """Whether a command hands changed files to a tool for text, or starts nothing but such tools and linters."""
    places = {str(place) for path in changed for place in (PurePosixPath(path), *PurePosixPath(path).parents)}
    runs_something = False
    for words in programs_in(command):
        program = PurePosixPath(words[0]).name
        if _TEXT_TOOL.fullmatch(program):
            if any(str(PurePosixPath(word)) in places or "*" in word for word in _operands_read(words)):
                return True
        elif not (_SHELL.fullmatch(program) or is_linter(words)):
            runs_something = True
    # What `make` or `npm` starts is spelled out only where it could be read.
    opaque = "\n" not in command and re.search(r"\b(?:make|npm|pnpm|yarn)\b", command)
    return not (runs_something or opaque)


def _operands_read(words: list[str]) -> list[str]:
    """The words that may name files which a tool for text looks at. A `find` that tidies up looks at none."""
    if words[0] == "find" and ("-delete" in words or ("-exec", "rm") in pairwise(words)):
        return []
    if words[0] == "sed":
        return [word for word in words[1:] if word and not re.fullmatch(r"s/.*/.*/\w*", word)]
    return [word for word in words[1:] if word]


def is_linter(words: list[str]) -> bool:
    """Whether a simple command starts a linter, itself or as in `python -m ruff`."""
    arguments = set(words[1:3])
    if any(map(language_of, words[:2])):
        arguments -= _COMMON_WORDS
    return not _LINTERS.isdisjoint({PurePosixPath(words[0]).name, *arguments})


def _lines_for(command: str, folder: PurePosixPath, files: Files, hooks: bool) -> list[str]:
    """The lines of the scripts and rules that a command calls. `hooks` adds `pretest` and prerequisites."""
    scripts = npm.scripts_of(files.text(str(folder / "package.json")))
    lines = []
    for call in npm.SCRIPT_CALL.finditer(command):
        names = npm.with_hooks(call["name"]) if hooks else [call["name"]]
        lines += [scripts[name] for name in names if name in scripts]
    targets = targets_in(command)
    for rule in rules_from(targets, makefile_in(folder, files), stop_at=builds):
        if hooks or rule.target in targets:
            lines += rule.recipe.splitlines()
    return lines


def makefile_in(folder: PurePosixPath, files: Files) -> str:
    """The text of a folder's Makefile, and of the files that it is made from."""
    return "\n".join(files.text(str(folder / name)) for name in MAKEFILES)


def folder_of(command: str) -> PurePosixPath:
    """The folder to which a command goes first."""
    words = words_of(command)
    if words[:1] == ["cd"] and words[1:]:
        return PurePosixPath(words[1])
    return PurePosixPath()
