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

from git_bob.agent.tool import Tool
from git_bob.core.chat import Image, ToolSpec, View
from git_bob.core.environ import env
from git_bob.core.errors import ToolError, lacks_extra
from git_bob.core.log import log
from git_bob.core.notes import Notes
from git_bob.core.settings import McpServer
from git_bob.core.text import one_line
from git_bob.formats import files

TIMEOUT_SECONDS = 120


class McpServers:
    """Starts servers, which run until `close`."""

    def __init__(self, scratch: Path, notes: Notes) -> None:
        self._scratch = scratch
        self._notes = notes
        self._running = ExitStack()

    def close(self) -> None:
        """End the servers."""
        self._running.close()

    def start(self, name: str, server: McpServer) -> list[Tool]:
        """Start a server, and give its tools. One that fails is reported, and has none."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch, prefix="mcp-"))
        try:
            with ExitStack() as stack:
                tools = _start(stack, name, server, folder)
                self._running.push(stack.pop_all())
                return tools
        except ImportError:
            self._notes.add(lacks_extra(f"The MCP server `{name}`", "mcp"))
        except Exception as error:
            log.warning("The MCP server %s did not start: %r\n%s", name, error, _end_of(folder / "log"))
            self._notes.add(f"The MCP server `{name}` did not start. Check `tools.mcp` in `.git-bob.yml`, and the log.")
        return []


def _end_of(file: Path) -> str:
    return file.read_bytes()[-3000:].decode(errors="replace") if file.exists() else ""


def _call(send: Callable[[dict[str, Any]], Any], arguments: dict[str, Any]) -> View:
    """Call a served tool. The server checks the arguments against its own schema."""
    try:
        result = send(arguments)
    except Exception as error:
        raise ToolError(f"The tool's server failed: {one_line(str(error))}. Go on without it.") from error
    texts = [getattr(getattr(part, "resource", part), "text", "") for part in result.content]
    text = "\n".join(filter(None, texts)) or str(result.structured_content or "Done.")
    if result.is_error:
        raise ToolError(text)
    images: list[Image] = []
    for part in result.content:
        if part.type == "image":
            images += files.show("picture.png", base64.b64decode(part.data)).images
    return View(text, tuple(images))


def _start(stack: ExitStack, name: str, server: McpServer, folder: Path) -> list[Tool]:
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import get_default_environment, stdio_client

    empty = folder / "files"
    empty.mkdir()
    home = folder / "home"
    home.mkdir()
    variables = {"PATH": env("PATH"), "HOME": str(home)} | {key: env(key) for key in server.env if env(key)}
    program = shlex.split(server.command) if isinstance(server.command, str) else server.command
    command = [*program, *server.args]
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
            send = functools.partial(portal.call, client.call_tool, tool.name)
            tools.append(Tool(spec, functools.partial(_call, send)))
        cursor = page.next_cursor
        if not cursor:
            return tools
