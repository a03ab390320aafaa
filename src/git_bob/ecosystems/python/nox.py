"""What a `noxfile.py` installs for the tests, read without running it."""

import ast
import re
import shlex

from git_bob.core.syntax import parse_python
from git_bob.ecosystems.python.workflows import Installs, add_arguments_of_pip


def installs_for_tests(script: str) -> Installs:
    """What the session `tests` installs, or else the first that names pytest. Calls under a condition are left out."""
    installs = Installs()
    tree = parse_python(script)
    sessions = [node for node in ast.iter_child_nodes(tree or ast.Pass()) if isinstance(node, ast.FunctionDef)]
    named = [session for session in sessions if re.fullmatch(r"(?:unit_?)?tests?|unit", session.name)]
    chosen = named or [session for session in sessions if "'pytest'" in ast.unparse(session)]
    if not chosen:
        return installs
    for statement in chosen[0].body:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(_, "install"), arguments)):
                add_arguments_of_pip(shlex.join(map(_word, arguments)), installs)
    return installs


def _word(argument: ast.expr) -> str:
    """An argument's text. One that is computed gets a word that names no package."""
    if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
        return argument.value
    return "$VALUE"
