"""The registry of triggers, prompt handlers, tools and ecosystems. Listing them imports none."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from typing import Any

from git_bob.core.environ import env
from git_bob.core.errors import BobError

TRIGGERS = "git_bob.triggers"
PROMPT_HANDLERS = "git_bob.prompt_handlers"
TOOLS = "git_bob.tools"
ECOSYSTEMS = "git_bob.ecosystems"
FILTER = "GIT_BOB_EXTENSIONS_FILTER_REGEXP"


@dataclass(frozen=True)
class Plugin:
    """One entry point."""

    entry: EntryPoint

    @property
    def name(self) -> str:
        """The word that selects it."""
        return self.entry.name.lower()

    @property
    def built_in(self) -> bool:
        """Whether it comes with git-bob."""
        return self.entry.dist is not None and _name_of(self.entry.dist) == "git-bob"

    @property
    def origin(self) -> str:
        """The package that it comes from."""
        package = self.entry.dist
        if self.built_in or package is None:
            return "built-in"
        return f"{package.name} {package.version}"

    @property
    def admitted(self) -> bool:
        """Whether the filter lets it through."""
        # The filter is older than this group, and one that names a single plugin must not switch all checks off.
        if self.built_in and self.entry.group == ECOSYSTEMS:
            return True
        module = self.entry.value.partition(":")[0].strip()
        try:
            return re.match(env(FILTER), module) is not None
        except re.error as error:
            raise BobError(f"`{FILTER}` is not a regular expression: {error}.") from error

    def load(self) -> Any:
        """Import it. Whatever goes wrong becomes an error that names the plugin."""
        try:
            loaded = self.entry.load()
            if not callable(loaded):
                raise TypeError(f"{self.entry.value} is not a function")
        except (Exception, SystemExit) as error:
            raise BobError(
                f"The plugin `{self.name}` ({self.origin}) cannot be loaded: {type(error).__name__}: {error}. "
                "Update or remove that package."
            ) from error
        return loaded


@cache
def _name_of(package: Distribution) -> str:
    """A package's name. Without the cache, each look would parse all of its metadata again."""
    return package.name


def installed(group: str) -> list[Plugin]:
    """Every entry point of a group, built-ins first."""
    plugins = [Plugin(entry) for entry in entry_points(group=group)]
    return sorted(plugins, key=lambda plugin: (not plugin.built_in, plugin.origin))


def available(group: str) -> dict[str, Plugin]:
    """The entry points in use, by name. A plugin's name wins over a built-in one."""
    return {plugin.name: plugin for plugin in installed(group) if plugin.admitted}


def accepted(function: Callable[..., object], offered: dict[str, Any]) -> dict[str, Any]:
    """Those of the keyword arguments that a function names, or all of them if it takes `**kwargs`."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return {name: value for name, value in offered.items() if takes_all or name in parameters}
