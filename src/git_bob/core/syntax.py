"""Reading Python code without running it."""

import ast
import warnings


def parse_python(text: str) -> ast.Module | None:
    """The syntax tree, if this Python can read the text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return None
