"""Which tools a run gets."""

import difflib

from git_bob.core import plugins
from git_bob.core.errors import BobError
from git_bob.core.log import log
from git_bob.core.settings import Settings
from git_bob.core.text import one_line
from git_bob.tools.mcp_servers import McpServers
from git_bob.tools.tool import Tool
from git_bob.workspace.workspace import Workspace

CHANGING = frozenset({"edit_file", "write_file", "move_file", "copy_file", "delete_file", "download", "generate_image"})
RUNNING = frozenset({"run", "install_packages", "python", "run_notebook"})
NEEDING_A_FORGE = frozenset({"read_link", "download", "find_issues", "read_issue"})
LOOK_UPS = frozenset({"stackoverflow", "wikipedia", "web_search", "wolfram_alpha"})


def toolbox(workspace: Workspace, may_change: bool) -> list[Tool]:
    """The installed tools, without those that are switched off or of no use here. A broken one is reported."""
    job, settings = workspace.job, workspace.job.settings.tools
    offered, served = plugins.available(plugins.TOOLS), workspace.helper(McpServers).tools
    check_names(job.settings)
    left_out = {*settings.disable, *LOOK_UPS.difference(settings.enable)}
    for group, usable in (
        (CHANGING, may_change),
        (RUNNING, not workspace.no_sandbox),
        (NEEDING_A_FORGE, job.request.issue.number),
    ):
        left_out.update(() if usable else group)
    tools = []
    # Always in the same order, so that providers can cache the prompt.
    for name, plugin in sorted(offered.items(), key=lambda item: (not item[1].built_in, item[1].entry.module, item[0])):
        if name in left_out:
            continue
        try:
            tools.append(Tool(plugin.load(), name, workspace=workspace, job=job))
        except Exception as error:
            problem = str(error) if isinstance(error, BobError) else f"The tool `{name}` is broken: {error}"
            log.warning("%s", problem)
            job.note(one_line(problem, 400))
    return tools + [tool for tool in served if tool.name not in left_out and tool.name not in offered]


def check_names(settings: Settings) -> None:
    """A misspelt name in `disable` would leave a tool on."""
    known = [*(plugin.name for plugin in plugins.installed(plugins.TOOLS)), "ask", "try_setup"]
    servers = tuple(f"{server}_" for server in settings.tools.mcp)
    for name in (*settings.tools.enable, *settings.tools.disable):
        if name not in known and not name.startswith(servers):
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise BobError(f"`tools` in `.git-bob.yml` names `{name}`, which is no tool. Did you mean `{nearest}`?")
