"""git-bob. The names exported here are the public API for plugins: see docs/plugins.md."""

import importlib
from typing import TYPE_CHECKING

from git_bob.core.errors import BobError, ToolError

if TYPE_CHECKING:
    from git_bob.agent.tool import tool
    from git_bob.triggers.job import Job
    from git_bob.workspace.workspace import Workspace

__all__ = ["BobError", "Job", "ToolError", "Workspace", "tool"]

# A comment that is not for the bot must not pay for importing what a job needs.
_ON_FIRST_USE = {"Job": "triggers.job", "Workspace": "workspace.workspace", "tool": "agent.tool"}


def __getattr__(name: str) -> object:
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'git_bob' has no attribute {name!r}")
    return getattr(importlib.import_module(f"git_bob.{_ON_FIRST_USE[name]}"), name)
