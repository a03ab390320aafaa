"""`git-bob doctor`: check each part of the set-up, and say how to mend it."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from git_bob.cli import plugins as listing
from git_bob.cli.local import working_rules
from git_bob.cli.remotes import forge_of, remote_of
from git_bob.cli.wiring import checkout_around, open_forge
from git_bob.core import plugins
from git_bob.core.chat import Message, Prompt, Reply, ToolSpec
from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.log import inert
from git_bob.core.settings import SETTINGS_FILE, load_settings
from git_bob.core.terminal import prompter
from git_bob.forges import choice as forges
from git_bob.models import choice
from git_bob.sandbox import choice as sandbox
from git_bob.tools.toolbox import check_names
from git_bob.workspace import lending

_ECHO = ToolSpec(
    "echo", "Repeat a word.", {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
)


class _Skipped(Exception):
    """There is nothing to check."""


class _Doctor:
    def __init__(self, repository: str) -> None:
        self.checkout = checkout_around(Path.cwd()) or Path.cwd()
        self.repository = repository or env("GITHUB_REPOSITORY", "CI_PROJECT_PATH") or remote_of(self.checkout)[1]
        self.settings = load_settings("")

    def check_settings(self) -> str:
        self.settings = working_rules(self.checkout).settings
        check_names(self.settings)
        if lack := lending.find_mounts(self.checkout, self.settings.sandbox.mounts)[1]:
            raise BobError(lack)
        present = (self.checkout / SETTINGS_FILE).exists()
        return f"{SETTINGS_FILE} is valid." if present else f"There is no {SETTINGS_FILE}, so the defaults apply."

    def check_plugins(self) -> str:
        used = [plugin for group in listing.GROUPS for plugin in plugins.available(group).values()]
        if problems := list(filter(None, map(listing.trouble, used))):
            raise BobError(" ".join(problems))
        return ", ".join(sorted({plugin.origin for plugin in used})) + "."

    def check_model(self) -> str:
        model = choice.connect(self.settings.model)
        messages: list[Message] = [Prompt("Call the tool echo with the word ready.")]
        # By the third try, a server that ignores tools is spoken to through the text protocol.
        for _ in range(3):
            reply = model.complete("", messages, [_ECHO])
            if any(call.name == "echo" and not call.problem for call in reply.calls):
                native = getattr(model, "native_tools", False)
                return f"{model.name} made a tool call{'' if native else ', through the text protocol'}."
            messages += [Reply(reply.text), Prompt("That was no call. Call the tool echo.")]
        raise BobError(f"{model.name} answers, but makes no tool call. Choose a stronger model.")

    def check_sandbox(self) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            found = sandbox.choose(self.settings.sandbox, self.checkout, Path(scratch), prompter())
        if isinstance(found, str):
            raise BobError(f"Nothing can be run or verified: {found}. {sandbox.OR_DO_WITHOUT}")
        return found.caveat or f"{found.name} works."

    def check_token(self) -> str:
        if not self.repository:
            raise _Skipped("No repository is named, and there is no remote. Local commands need no token.")
        (server, path), kind = remote_of(self.checkout), forge_of(self.checkout)
        by_default = server == "https://gitlab.com" and forges.kind() == "gitlab"
        if path == self.repository and kind != "github" and not (forges.has_address() or by_default):
            token = "GITLAB_API_KEY" if kind == "gitlab" else f"{kind.upper()}_TOKEN"
            raise BobError(f"The remote is not on GitHub. Set `GIT_SERVER_URL` to `{server}`, and set `{token}`.")
        return open_forge(self.repository).check_token()


def run(arguments: argparse.Namespace) -> int:
    """Exit with 1 if anything needs mending."""
    doctor = _Doctor(arguments.repository or "")
    checks: dict[str, Callable[[], str]] = {
        "settings": doctor.check_settings,
        "plugins": doctor.check_plugins,
        "model": doctor.check_model,
        "sandbox": doctor.check_sandbox,
        "token": doctor.check_token,
    }
    failed = False
    for name, check in checks.items():
        try:
            state, text = "ok", check()
        except _Skipped as reason:
            state, text = "skip", str(reason)
        except BobError as error:
            state, text, failed = "FAIL", str(error), True
        print(inert(f"{state:<5}{name:<9}{text}"), flush=True)
    return int(failed)
