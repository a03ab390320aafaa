"""Tools that run Python in a kernel."""

from git_bob.agent.tool import tool
from git_bob.core.chat import View
from git_bob.core.errors import ToolError
from git_bob.jupyter.notebooks import Notebooks
from git_bob.jupyter.session import Session
from git_bob.workspace.workspace import Workspace


@tool(runs=True)
def python(session: Session, code: str) -> View:
    """Run Python in the repository's root, as in a notebook's cell: variables last between calls, and you see the
    last value and any figures. For exploring data. Changed modules need `importlib.reload`."""
    return session.execute(code)


@tool(runs=True)
def run_notebook(workspace: Workspace, notebooks: Notebooks, path: str) -> View:
    """Execute a notebook from top to bottom, and keep its outputs and the files that it saves. One whose code you
    change is executed anyway."""
    if not path.endswith(".ipynb"):
        raise ToolError(f"{path} is not a notebook. Run a script with `run`.")
    return notebooks.run(workspace.gate.relative(workspace.readable(path)))
