"""`git-bob plugins`."""

import argparse

from git_bob.core import plugins
from git_bob.core.errors import BobError
from git_bob.core.log import inert
from git_bob.core.plugins import Plugin

GROUPS = (plugins.TRIGGERS, plugins.PROMPT_HANDLERS, plugins.TOOLS, plugins.ECOSYSTEMS)


def run(arguments: argparse.Namespace) -> int:
    """List every entry point, with its origin and what keeps it from being used."""
    for group in GROUPS:
        used = plugins.available(group)
        print(group)
        for plugin in plugins.installed(group):
            line = f"  {plugin.name:<22} {plugin.origin:<28} {plugin.entry.value}  {_state(plugin, used)}"
            print(inert(line.rstrip()))
    return 0


def _state(plugin: Plugin, used: dict[str, Plugin]) -> str:
    if not plugin.admitted:
        return f"(off: {plugins.FILTER})"
    winner = used[plugin.name]
    if (winner.origin, winner.entry.value) != (plugin.origin, plugin.entry.value):
        return f"(replaced by {winner.origin})"
    problem = trouble(plugin)
    return f"(broken: {problem})" if problem else ""


def trouble(plugin: Plugin) -> str:
    """Why a third party's plugin cannot be loaded, if it cannot."""
    try:
        if not plugin.built_in:
            plugin.load()
    except BobError as error:
        return str(error)
    return ""
