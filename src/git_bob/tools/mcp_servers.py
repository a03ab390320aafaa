"""The tools of the MCP servers that the settings name. They are the maintainer's own code, and run unconfined."""

import base64
import functools
import os
import re
import shlex
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from git_bob.core.chat import ToolSpec
from git_bob.core.environ import env
from git_bob.core.errors import ToolError, lacks_extra
from git_bob.core.log import log
from git_bob.core.settings import McpServer
from git_bob.core.text import one_line
from git_bob.formats import files
from git_bob.formats.files import View
from git_bob.tools.tool import Tool
from git_bob.workspace.workspace import Workspace

TIMEOUT_SECONDS = 120


class _ServedTool(Tool):
    """The server checks the arguments against its own schema."""

    def __init__(self, spec: ToolSpec, call: Callable[[dict[str, Any]], Any]) -> None:
        self.name, self.spec, self._call = spec.name, spec, call

    def __call__(self, arguments: dict[str, Any]) -> View:
        try:
            result = self._call(arguments)
        except Exception as error:
            raise ToolError(f"The tool's server failed: {one_line(str(error))}. Go on without it.") from error
        texts = (getattr(getattr(part, "resource", part), "text", "") for part in result.content)
        text = "\n".join(filter(None, texts)) or str(result.structured_content or "Done.")
        if result.is_error:
            raise ToolError(text)
        pictures = (base64.b64decode(part.data) for part in result.content if part.type == "image")
        return View(text, tuple(image for data in pictures for image in files.show("picture.png", data).images))


class McpServers:
    """Starts each server once, and ends it with the job. One that fails is reported, and the others go on."""

    def __init__(self, workspace: Workspace) -> None:
        self.job = workspace.job
        self.tools: list[Tool] = []
        for name, server in self.job.settings.tools.mcp.items():
            folder = Path(tempfile.mkdtemp(dir=self.job.scratch, prefix="mcp-"))
            try:
                with ExitStack() as stack:
                    self.tools += _start(stack, name, server, folder)
                    self.job.cleanup.push(stack.pop_all())
            except ImportError:
                self.job.note(lacks_extra(f"The MCP server `{name}`", "mcp"))
            except Exception as error:
                log.warning("The MCP server %s did not start: %r\n%s", name, error, _said(folder))
                self.job.note(
                    f"The MCP server `{name}` did not start. Check `tools.mcp` in `.git-bob.yml`, and the log."
                )


def _said(folder: Path) -> str:
    return (folder / "log").read_bytes()[-3000:].decode(errors="replace") if (folder / "log").exists() else ""


def _start(stack: ExitStack, name: str, server: McpServer, folder: Path) -> list[Tool]:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import get_default_environment, stdio_client

    (empty := folder / "files").mkdir()
    (home := folder / "home").mkdir()
    variables = {"PATH": env("PATH"), "HOME": str(home)} | {key: env(key) for key in server.env if env(key)}
    command = [*(shlex.split(server.command) if isinstance(server.command, str) else server.command), *server.args]
    if os.name == "posix":
        # The SDK adds some variables of its own.
        unnamed = get_default_environment().keys() - variables.keys()
        command = ["env", *(word for key in unnamed for word in ("-u", key)), *command]
    parameters = StdioServerParameters(command=command[0], args=command[1:], env=variables, cwd=empty)
    # Not to the job's log, where its output would go unredacted.
    errors = stack.enter_context((folder / "log").open("w"))
    portal = stack.enter_context(start_blocking_portal())
    connecting = Client(stdio_client(parameters, errlog=errors), read_timeout_seconds=TIMEOUT_SECONDS)
    client = stack.enter_context(portal.wrap_async_context_manager(connecting))

    tools: list[Tool] = []
    cursor = None
    while True:
        page = portal.call(functools.partial(client.list_tools, cursor=cursor))
        for tool in page.tools:
            spec = ToolSpec(
                re.sub(r"[^A-Za-z0-9_-]", "_", f"{name}_{tool.name}")[:64],
                tool.description or tool.name,
                {"properties": {}} | tool.input_schema,
            )
            tools.append(_ServedTool(spec, functools.partial(portal.call, client.call_tool, tool.name)))
        if not (cursor := page.next_cursor):
            return tools
