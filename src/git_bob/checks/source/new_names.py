"""Whether a test fails on the base only because it asks for a name that the change adds."""

import ast
import re
import sys
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from git_bob.checks.source import julia
from git_bob.checks.source.code import (
    JAVASCRIPT,
    arguments_at,
    end_of_brackets,
    language_of,
    skeleton,
    without_comments,
)
from git_bob.checks.source.embedded import Definition, python_definitions
from git_bob.core.syntax import parse_python

# What interpreters say of a name that is not there. An attribute that `None` or a list lacks is a real fault.
_BUILT_IN = "NoneType|int|float|bool|str|bytes|list|tuple|dict|set|generator"
_MISSING = re.compile(
    "|".join(
        (
            r"cannot import name '(\w+)'",
            r"No module named '?(?:\w+\.)*(\w+)",
            rf"(?<!')(?:'(?!(?:{_BUILT_IN})')[\w.]+' object|(?:module|type object) '[\w.]+') has no attribute '(\w+)'",
            r"(?:does not have the|> has no) attribute '(\w+)'",
            r"AttributeError: (\w+)$",
            r"name '(\w+)' is not defined|ReferenceError: (\w+) is not defined",
            r"unexpected keyword argument '(\w+)'|'(\w+)' is an invalid keyword",
            r"(\w+)\(\) (?:takes .* (?:given|arguments)|missing \d+ required|got multiple values)",
            r"fixture '(\w+)' not found",
            r"(\w+)\)?(?:\(\.\.\.\))? is not a (?:function|constructor)",
            r"(?:export named|Named export|No \"|export ')\s*'?(\w+)",
            r"(?:Cannot find module|Failed to (?:load url|resolve import)) ['\"]?(?:[^\s'\"]*/)?([\w-]+)",
            r"(?:unrecognized arguments:|[Nn]o such (?:option|command):?|[Uu]nknown (?:option|command):?"
            r"|invalid choice:) ['\"`]?-*([\w-]+)",
            r"could not find function \"([\w.]+)\"|undefined method [`'](\w+)",
            r"UndefVarError: `?@?(\w+)|unsupported keyword arguments? \"(\w+)|type [\w.]+ has no field `?(\w+)",
            r"ArgumentError: Package (\w+) not found",
            r"No signature of (?:static )?method: (?:static )?(?:[\w$]+\.)*(\w+)|No such property: (\w+)",
            r"(?:matching constructor for|(?:NoSuchMethod|NoSuchField|ClassNotFound)Exception): (?:\w+[.$])*(\w+)",
            r"object '([\w.]+)' not found|'([\w.]+)' is not an exported object|unused arguments? \(([\w.]+) =",
            r"([\w-]+): command not found",
        )
    ),
    re.MULTILINE,
)
_NO_METHOD = re.compile(r"MethodError: (?:no method matching [(:]*(?:\w+\.)*([^\s(){]+)|Cannot `(convert)`)")
_NO_SUCH_FILE = re.compile(r"No such file|ENOENT|can't open file|cannot open|does not exist")
_COMPILE_ERROR = re.compile(
    r"error TS\d+|\bTS\d{4}:|error\[E\d+\]|\.go:\d+:\d+: |\[build failed\]|undefined reference to|cannot find symbol"
    r"|COMPILATION ERROR|Compilation (?:failed|error)"
    r"|\.(?:c|cc|cpp|cxx|h|hpp|java|kt|cs|swift)[:(]\d+[:,]?\d*\)?:? (?:fatal )?error"
    # A build that names a file which is not there.
    r"|No rule to make target|Cannot find source file"
    r"|\b(?:cc1\w*|g?cc|[cg]\+\+|clang\S*): (?:fatal )?error: .*[Nn]o such file"
)
_FRAME = re.compile(r'File "([^"]+)", line (\d+)|([\w./@+-]+\.\w+):(\d+)')
_DECLARED = re.compile(
    r"(?m)\b(?:function\*?|class|def|func|fn|fun|type|enum|struct|interface)\s+(\w+)"
    r"|^(?:export\s+)?(?:const|let|var)\s+(\w+)|^(\w+)\s*(?:<-|=(?!=))"
    r"|\b(?:exports|prototype|this|self)\.(\w+)\s*=(?!=)|^\w+\.(\w+)\s*=(?!=)"
    r"|^\s*(?:(?:static|async|get|set|public)\s+)*(?!(?:if|for|while|switch|catch)\b)(\w+)\s*\([^()]*\)[^(){};]*\{"
)
_OPTION = re.compile(r"""\b(?:opts?|options?|config|settings|params|kwargs)\??(?:\.(?:get|pop)\(["']|\.|\[["'])(\w+)""")
_FLAG = re.compile(r"""(?<=["' ])--\w[\w-]*""")
_JS_SIGNATURE = re.compile(
    r"\bfunction\s*\*?\s*(\w+)\s*(?:<[^()]*>)?\(|\b(\w+)\s*[=:]\s*(?:async\s*)?(?:function\s*\w*\s*)?\("
    r"|^[ \t]*(?:(?:static|async|public)\s+)*(?!(?:if|for|while|switch|catch|return)\b)"
    r"(\w+)\s*\((?=[^()]*\)[^(){};]*\{)",
    re.MULTILINE,
)
_R_SIGNATURE = re.compile(r"(?m)^([\w.]+)\s*(?:<-|=)\s*function\s*\(")
_JS_BODY = re.compile(r"\s*(?::[^=;]*?)?(?:=>|\{)")
_JS_EXPORTS = re.compile(r"(?:\bexports\s*=|\bexport)\s*\{([^{}]*)\}")


@dataclass
class Names:
    """What a file offers: definitions by their dotted names, parameters with their functions, options and keys."""

    definitions: set[str] = field(default_factory=set)
    parameters: set[tuple[str, str]] = field(default_factory=set)
    options: set[str] = field(default_factory=set)
    keys: set[str] = field(default_factory=set)
    # JavaScript takes an argument too many without a word.
    arity: dict[str, int] = field(default_factory=dict)


@dataclass
class NewNames:
    """What a change adds. `arity` has the old number of parameters of each function that gains one."""

    text: str = ""
    keys: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    definitions: set[str] = field(default_factory=set)
    parameters: set[tuple[str, str]] = field(default_factory=set)
    options: set[str] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)
    arity: dict[str, int] = field(default_factory=dict)

    def add(self, path: str, old: str | None, new: str) -> None:
        """Enter a source file. `old` is None if the file is new."""
        if old is None:
            self.paths.add(path)
        before, after = names_in(path, old or ""), names_in(path, new)
        self.definitions |= {name.rpartition(".")[2] for name in after.definitions - before.definitions}
        functions = {name.rpartition(".")[2] for name in before.definitions}
        self.parameters |= {pair for pair in after.parameters - before.parameters if pair[0] in functions}
        # A comment may have wished for a name long before it came.
        old_code = without_comments(path, old or "")
        old_words = set(re.findall(r"\w+", old_code))
        old_lines = set((old or "").split("\n"))
        if language_of(path):
            self.flags |= set(_FLAG.findall(without_comments(path, new))) - set(_FLAG.findall(old_code))
        self.options |= after.options - old_words
        self.keys |= after.keys - old_words
        self.text += "".join(f"{line}\n" for line in new.split("\n") if line not in old_lines)
        self.arity |= {name: count for name, count in before.arity.items() if after.arity.get(name, 0) > count}

    def has(self, name: str) -> bool:
        """Whether a name stands in the lines or paths that the change adds, or is a function with new parameters."""
        if name in self.definitions or any(name == function for function, _ in self.parameters):
            return True
        return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", " ".join([self.text, *self.paths])) is not None


def names_in(path: str, text: str) -> Names:
    """The names that a source file offers."""
    if not language_of(path):
        return Names()
    names = Names(options=set(_OPTION.findall(text)))
    tree = parse_python(text) if language_of(path) == "python" else None
    if tree:
        _add_python(tree, names, exports_imports=path.endswith("__init__.py"))
        return names
    bare = skeleton(path, text)
    names.definitions = {match[match.lastindex or 0] for match in _DECLARED.finditer(bare)}
    if language_of(path) in JAVASCRIPT:
        _add_javascript(bare, names)
    elif language_of(path) == "r":
        _add_r(bare, names)
    elif language_of(path) == "julia":
        names.definitions |= julia.definitions_in(bare)
        names.parameters = julia.parameters_in(bare)
    return names


def _add_python(tree: ast.Module, names: Names, exports_imports: bool) -> None:
    scopes: list[tuple[str, list[ast.stmt]]] = [("", tree.body)]
    for name, node in python_definitions(tree):
        names.definitions.add(name)
        if isinstance(node, ast.ClassDef):
            scopes.append((f"{name}.", node.body))
            continue
        called_as = name.removesuffix(".__init__").rpartition(".")[2]
        names.parameters |= {(called_as, arg.arg) for arg in (*node.args.args, *node.args.kwonlyargs)}
        for inner in ast.walk(node):
            if isinstance(inner, ast.Attribute) and isinstance(inner.ctx, ast.Store):
                names.definitions.add(f"{name.rpartition('.')[0]}.{inner.attr}")
    for prefix, body in scopes:
        for statement in body:
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                targets = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
                names.definitions |= {prefix + node.id for node in targets if isinstance(node.ctx, ast.Store)}
            elif isinstance(statement, ast.ImportFrom) and exports_imports and _is_own(statement):
                names.definitions |= {f"import.{alias.asname or alias.name}" for alias in statement.names}


def _is_own(statement: ast.ImportFrom) -> bool:
    return statement.level > 0 or (statement.module or "").partition(".")[0] not in sys.stdlib_module_names


def _add_javascript(bare: str, names: Names) -> None:
    names.keys = set(re.findall(r"[{,]\s*(\w+)\s*:", bare))
    for exports in _JS_EXPORTS.findall(bare):
        names.definitions |= {f"export.{name}" for name in re.findall(r"\w+", exports)}
    for signature in _JS_SIGNATURE.finditer(bare):
        has_a_body = _JS_BODY.match(bare, end_of_brackets(bare, signature.end() - 1))
        if not has_a_body:
            continue
        function = signature[signature.lastindex or 0]
        parameters = arguments_at(bare, signature.end() - 1)
        names.definitions.add(function)
        names.arity[function] = max(len(parameters), names.arity.get(function, 0))
        for destructured in re.findall(r"\{([^{}]*)\}", ",".join(parameters)):
            names.options |= set(re.findall(r"(?:^|,)\s*(\w+)", destructured))


def _add_r(bare: str, names: Names) -> None:
    for signature in _R_SIGNATURE.finditer(bare):
        function = signature[1]
        parameters = [argument.partition("=")[0].strip() for argument in arguments_at(bare, signature.end() - 1)]
        names.parameters |= {(function, parameter) for parameter in parameters if parameter != "..."}
        if "..." not in parameters:
            names.arity[function] = len(parameters)


def added_alone(path: str, old: str, new: str) -> set[str] | None:
    """The names that a Python file gains at its top level, if it changes in nothing else."""
    before, after = parse_python(old), parse_python(new)
    if language_of(path) != "python" or before is None or after is None:
        return None
    waiting = [ast.dump(statement) for statement in before.body if not _is_note(statement)]
    names: set[str] = set()
    for statement in after.body:
        if waiting and ast.dump(statement) == waiting[0]:
            waiting.pop(0)
        elif isinstance(statement, Definition) and not statement.decorator_list:
            names.add(statement.name)
        elif isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name):
            names.add(statement.targets[0].id)
        elif not _is_note(statement):
            return None
    return None if waiting else names


def _is_note(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def frames(message: str) -> list[tuple[str, int]]:
    """The files and lines that a failure names."""
    return [(str(PurePosixPath(a or c)), int(b or d)) for a, b, c, d in _FRAME.findall(message)]


def is_compile_error(message: str) -> bool:
    """Whether a failure comes from a compiler."""
    return _COMPILE_ERROR.search(message) is not None


def name_reported_missing(message: str, code: str, in_source: bool, new: NewNames) -> str:
    """The name that a failure says is not there, if it is the test that asked for it, and not the source.

    `code` is the test's own, and `in_source` says whether the failure arose in a source file.
    """
    gaining = {function for function, _ in new.parameters}
    for match in _MISSING.finditer(message):
        name = match[match.lastindex or 0]
        asked = re.search(rf"\b{re.escape(name)}\b", code)
        if not in_source or (asked and ("()" not in match[0] or name in gaining)):
            return name
    # In Julia, a function that the test calls with new types or further arguments is as good as a new one.
    no_method = _NO_METHOD.search(message)
    if no_method and not in_source:
        return no_method[1] or no_method[2]
    if _NO_SUCH_FILE.search(message):
        for path in sorted(new.paths):
            name = PurePosixPath(path).name
            if name in message and (name in code or not in_source):
                return name
    return ""


def new_name_used(path: str, code: str, new: NewNames, unheard_of: set[str]) -> str:
    """A new name in a test's code, for failures that do not say what they miss, such as `assert hasattr(...)`.

    `unheard_of` are the new definitions that the base has nowhere. Another may only override what was there.
    """
    bare = skeleton(path, code)
    for name in sorted(new.definitions):
        as_text = re.search(rf"""["']{name}["']""", code) and re.search(r"attr|dir\(|__|Property|\bin\b|keys", code)
        as_symbol = re.search(rf"\b(?:isdefined|hasproperty|hasfield)\(.*:{name}\b|:{name}!? +(?:in|∈) ", code)
        is_local = re.search(rf"\b(?:def|function|class) {name}\b|(?<!\.)\b{name}\s*:?=(?!=)", bare)
        used = re.search(rf"\.{name}\b" if is_local else rf"\b{name}\b", bare)
        if as_text or as_symbol or (name in unheard_of and used):
            return name
    for name in sorted(new.keys & unheard_of):
        if re.search(rf"\.{name}\b(?!\()", bare):
            return name
    for function, name in sorted(new.parameters):
        if re.search(rf"\b{function}\b", code) and re.search(rf"""[(,;]\s*{name}\s*=(?!=)|["']{name}["']""", code):
            return name
    for name in sorted(new.options):
        if re.search(rf"""[(,{{]\s*["']?{name}["']?\s*[=:]|--{name}\b""", code):
            return name
    flags = new.flags.intersection(_FLAG.findall(code))
    if flags:
        return min(flags)
    return _argument_too_many(path, code, new)


def _argument_too_many(path: str, code: str, new: NewNames) -> str:
    # A string is an argument too.
    bare = "".join(
        kept if kept.strip() or not was.strip() else "x" for kept, was in zip(skeleton(path, code), code, strict=True)
    )
    for function, count in sorted(new.arity.items()):
        for call in re.finditer(rf"\b{function}\s*\(", bare):
            if len(arguments_at(bare, call.end() - 1)) > count:
                return f"a new parameter of {function}"
    return ""
