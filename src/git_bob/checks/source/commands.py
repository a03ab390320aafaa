"""What a shell command starts, itself or through the scripts of `package.json` and the rules of a Makefile."""

import json
import re
import shlex
from pathlib import PurePosixPath

from git_bob.checks.files import Files
from git_bob.ecosystems.project import table

_INTERPRETER = re.compile(r"(?:.*/)?(?:python[\d.]*|node|(?:ba|z)?sh|Rscript|julia|ruby|perl|php|lua|tsx|source|\.)")
_SEPARATORS = {";", "&&", "||", "|", "(", "then", "do"}
_NPM_SCRIPT = re.compile(r"\b(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -[\w-]+)* ([\w:.-]+)")
_MAKE_RULE = re.compile(r"\bmake(?: -\w+)* ([\w-]+)")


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
    folder = PurePosixPath()
    scripts = set()
    for program in programs_in("\n".join([command, *named_by(command, files)])):
        if program[0] == "cd" and program[1:]:
            folder /= program[1]
        operands = [word for word in program[1:] if not word.startswith("-")]
        started = operands[:1] if _INTERPRETER.fullmatch(program[0]) and "-m" not in program else program[:1]
        scripts |= {str(folder / word) for word in started} & files.paths
    return scripts


def named_by(command: str, files: Files) -> list[str]:
    """The lines of the `npm` scripts and `make` rules that a command itself names."""
    return _lines_for(command, _folder_of(command), files, prefixes=("",))


def spelled_out(command: str, files: Files) -> str:
    """A command, followed by all that its `npm` scripts and `make` rules stand for, and theirs in turn."""
    lines = [command]
    for line in lines:
        for inner in _lines_for(line, _folder_of(command), files, prefixes=("pre", "", "post")):
            if inner not in lines:
                lines.append(inner)
    return "\n".join(lines)


def _lines_for(command: str, folder: PurePosixPath, files: Files, prefixes: tuple[str, ...]) -> list[str]:
    scripts = _scripts_of(files.text(str(folder / "package.json")))
    names = [prefix + name for name in _NPM_SCRIPT.findall(command) for prefix in prefixes]
    lines = [str(scripts[name]) for name in names if name in scripts]
    return lines + _make_lines(command, files.text(str(folder / "Makefile")))


def _folder_of(command: str) -> PurePosixPath:
    words = words_of(command)
    if words[:1] == ["cd"] and words[1:]:
        return PurePosixPath(words[1])
    return PurePosixPath()


def _scripts_of(package: str) -> dict[str, object]:
    try:
        return table(json.loads(package.removeprefix("\ufeff")), "scripts")
    except ValueError:
        return {}


def _make_lines(command: str, makefile: str) -> list[str]:
    lines = []
    for name in _MAKE_RULE.findall(command):
        rule = re.search(rf"(?m)^{re.escape(name)}\s*:(?!=).*((?:\n\t.*)*)", makefile)
        if rule:
            lines += [line.lstrip("\t@-") for line in rule[1].split("\n")]
    return lines
