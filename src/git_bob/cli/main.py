"""The command line. Each command's module is imported only when it runs."""

import argparse
import atexit
import gc
import importlib
import math
import os
import sys
from collections.abc import Sequence

from git_bob.core.errors import BobError, Stopped
from git_bob.core.log import log, start_log
from git_bob.forges.registry import NAMES

THREAD_COMMANDS = {
    "comment-on-issue": "comment",
    "solve-issue": "solve",
    "try-issue": "try",
    "split-issue": "split",
    "review-pull-request": "review",
}


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("it must be a positive number")
    return float(text)


def _count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**6:
        raise argparse.ArgumentTypeError("it must be a positive whole number")
    return int(text)


def _parser(program: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description="Answers issues, reviews, and opens pull requests.")
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("-v", "--verbose", action="store_true", help="also log what the tools return")
    commands = parser.add_subparsers(dest="command", metavar="command")

    def command(name: str, target: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose)
        added.add_argument("-v", "--verbose", action="store_true", default=argparse.SUPPRESS, help="log more")
        added.set_defaults(target=target)
        return added

    command("demo", "demo:run", "mend a small repository, to show how it works").add_argument(
        "--replay", action="store_true", help="replay the recording, also if a model is configured"
    )
    init = command("init", "init:run", "write the workflow file")
    init.add_argument("--action", metavar="OWNER/REPO@REF", help="where the action is (default: where this came from)")
    init.add_argument("--model", default="", help="the model (default: the first provider that has a key)")
    init.add_argument("--forge", choices=NAMES, help="the kind of forge (default: seen from the remote)")
    other = init.add_mutually_exclusive_group()
    other.add_argument("--backlog", action="store_true", help="write the workflow that solves labelled issues instead")
    other.add_argument("--prove", action="store_true", help="write the workflow that only proves pull requests instead")
    init.add_argument("--force", action="store_true", help="replace an existing workflow file")
    command("doctor", "doctor:run", "check the settings, the model, the sandbox and the token").add_argument(
        "repository", nargs="?", help="owner/name (default: from the remote)"
    )
    command("plugins", "plugins:run", "list triggers, prompt handlers, tools and ecosystems")
    command("solve", "local:solve", "do a task in this repository, on a new branch").add_argument(
        "task", nargs="+", help="what to do"
    )

    for name, purpose in (
        ("review", "review the current branch of this repository"),
        ("prove", "run the tests with and without the current branch's change, and give the verdict"),
    ):
        local = command(name, f"local:{name}", purpose)
        local.add_argument("base", nargs="?", help="what to compare with (default: the default branch)")
        local.add_argument("--json", action="store_true", help="print the result as JSON")

    rehearse = command("rehearse", "rehearse:run", "replay this repository's past fixes, to see how the bot would do")
    rehearse.add_argument("--last", type=_count, default=5, metavar="N", help="how many fixes (default: 5)")
    rehearse.add_argument("--model", default="", help="let this model make each fix, and the real tests judge it")
    rehearse.add_argument("--cost", type=_positive, help="US dollars for all of them (default: limits.cost)")
    rehearse.add_argument("--json", action="store_true", help="print the result as JSON")

    command("show", "show:run", "print a transcript").add_argument("transcript", help="a .jsonl file")
    command("mcp", "mcp_server:run", "serve the toolkit over MCP")
    backlog = command("backlog", "backlog:run", "print the labelled issues that wait, as an Actions matrix")
    backlog.add_argument("repository", nargs="?", help="owner/name (default: from the environment or the remote)")
    backlog.add_argument("--label", required=True, help="the label that asks for a pull request")
    backlog.add_argument("--cost", type=_positive, help="US dollars to divide among the issues")
    backlog.add_argument("--after", type=int, default=0, help="only issues with a higher number")

    action = command("github-action", "action:run", "serve the event of a CI job")
    action.add_argument("repository", nargs="?", help="owner/name; only needed without an event")
    action.add_argument("number", nargs="?", help="the issue or pull request; only needed without an event")
    action.add_argument("--dry-run", action="store_true", help="print what would be published")
    action.add_argument("--prove", action="store_true", help="only prove a pull request's push; exit with 1 on `fails`")
    for name, trigger in THREAD_COMMANDS.items():
        thread = command(name, "thread:run", f"do what `git-bob {trigger}` does in a thread")
        thread.add_argument("repository", help="owner/name")
        thread.add_argument("number", help="the issue or pull request")
        thread.add_argument("text", nargs="*", help="words that steer the task")
        thread.add_argument("--dry-run", action="store_true", help="print what would be published")
        thread.add_argument("--cost", type=_positive, help="spend at most this many US dollars")
        thread.add_argument("--label", help="only if somebody with write access set this label on the issue as it is")
        thread.set_defaults(trigger=trigger, json=False)
        if trigger == "review":
            thread.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def main(argv: Sequence[str] | None = None, in_clone: bool = False) -> int:
    """`git-bob`."""
    # The SDKs make hundreds of thousands of objects as they load, and none is garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    parser = _parser("git-bob-remote" if in_clone else "git-bob")
    arguments = parser.parse_args(argv, argparse.Namespace(in_clone=in_clone))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    start_log(arguments.verbose)
    if arguments.version:
        from importlib.metadata import version

        print(f"git-bob {version('git-bob')}")
        return 0
    if not arguments.command:
        parser.print_help()
        return 2
    module, _, function = arguments.target.partition(":")
    try:
        # In CI the working folder may hold a pull request's files.
        if arguments.command != "github-action":
            importlib.import_module("git_bob.cli.dotenv").load()
        code = int(getattr(importlib.import_module(f"git_bob.cli.{module}"), function)(arguments))
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        # As after `| head`. Python would flush once more at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (BobError, Stopped) as error:
        log.error("%s", error)
        return 1
    except KeyboardInterrupt:
        return 130


def remote() -> int:
    """`git-bob-remote`: the same commands, in a temporary clone."""
    return main(in_clone=True)
