"""What a `setup.py` states in plain values, read without running it."""

import ast
from contextlib import suppress
from typing import Any

from git_bob.core.syntax import parse_python
from git_bob.ecosystems.project import strings, table


def stated_in(script: str) -> dict[str, Any]:
    """The arguments of `setup`, as far as they are made of texts, lists and dictionaries.

    What the script computes, or adds only under a condition, is left out.
    """
    tree = parse_python(script)
    if tree is None:
        return {}
    reader = _Reader()
    with suppress(RecursionError):
        reader.read(tree.body)
    return reader.stated


class _Reader:
    """Follows a script's statements in their order. A value that is not known is None."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {}
        self.stated: dict[str, Any] = {}

    def read(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.FunctionDef | ast.If | ast.Try | ast.With) and _setup_calls(statement):
                self.read(statement.body)
                self.read(getattr(statement, "orelse", []))
                continue
            for call in _setup_calls(statement):
                self.stated |= self._keywords(call)
            self._follow(statement)

    def _follow(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                self._set(target, self._value(value))
            case ast.AugAssign(target=target, op=ast.Add(), value=value):
                self._add(target, self._value(value))
            case ast.Expr(ast.Call(ast.Attribute(target, "extend" | "update"), [value])):
                self._add(target, self._value(value))
            case ast.Expr(ast.Call(ast.Attribute(target, "append"), [value])):
                self._add(target, [self._value(value)])
            case _:
                self._forget_what_is_replaced(statement)

    def _forget_what_is_replaced(self, statement: ast.stmt) -> None:
        """A name may get another value in a branch or loop. One that only grows there keeps what it has."""
        for node in ast.walk(statement):
            if isinstance(node, ast.Assign):
                for target in node.targets:
                    if isinstance(target, ast.Name) and not _grows(target, node.value):
                        self.names.pop(target.id, None)

    def _add(self, target: ast.expr, value: Any) -> None:
        self._set(target, _joined(self._value(target), value))

    def _set(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(name):
                self.names[name] = value
            case ast.Subscript(holder, ast.Constant(str(key))):
                self._add(holder, {key: value})

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Name(name):
                return self.names.get(name)
            case ast.List(items) | ast.Tuple(items):
                return self._list(items)
            case ast.BinOp(left, ast.Add(), right):
                return _joined(self._value(left), self._value(right))
            case ast.Dict(keys, values):
                return self._dictionary(keys, values)
            case ast.Call(ast.Name("dict"), []):
                return self._keywords(node)
            case ast.Subscript(holder, ast.Constant(str(key))):
                return table(self._value(holder)).get(key)
        return None

    def _list(self, items: list[ast.expr]) -> list[str]:
        found = []
        for item in items:
            if isinstance(item, ast.Starred):
                found += strings(self._value(item.value))
            else:
                found += strings([self._value(item)])
        return list(dict.fromkeys(found))

    def _dictionary(self, keys: list[ast.expr | None], values: list[ast.expr]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in zip(keys, values, strict=True):
            if key is None:
                found |= table(self._value(value))
            elif isinstance(self._value(key), str):
                found[self._value(key)] = self._value(value)
        return found

    def _keywords(self, call: ast.Call) -> dict[str, Any]:
        keys: list[ast.expr | None] = [ast.Constant(word.arg) if word.arg else None for word in call.keywords]
        return self._dictionary(keys, [word.value for word in call.keywords])


def _joined(first: Any, second: Any) -> Any:
    """Two lists or dictionaries as one. A list has each text once, so that no script can make it huge."""
    if isinstance(first, list) or isinstance(second, list):
        return list(dict.fromkeys(strings(first) + strings(second)))
    if isinstance(first, dict) or isinstance(second, dict):
        return table(first) | table(second)
    return None


def _grows(target: ast.Name, value: ast.expr) -> bool:
    return isinstance(value, ast.BinOp) and target.id in (ast.unparse(value.left), ast.unparse(value.right))


def _setup_calls(statement: ast.stmt) -> list[ast.Call]:
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "setup"]
