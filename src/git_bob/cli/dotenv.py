"""The `.env` file of the working folder, or else of the repository around it."""

import io
import logging
import os
import re
from pathlib import Path

from git_bob.core.environ import env
from git_bob.core.errors import BobError
from git_bob.core.log import log


def load() -> None:
    """Add its variables to those that are not set."""
    file = Path(".env").absolute()
    if not file.is_file():
        # Not by asking git: every command starts here, and some work without it.
        file = next((folder / ".env" for folder in file.parents if (folder / ".git").exists()), file)
    if not file.is_file():
        return
    from dotenv import dotenv_values
    from dotenv.parser import parse_stream

    from git_bob.formats.text import to_text
    from git_bob.git.command import ask_checkout

    # One that came with somebody's branch could send your key to their server.
    if ask_checkout(file.parent, "ls-files", "--", ".env"):
        log.warning("`.env` is not read, because git tracks it. Keep your keys in a file that is not committed.")
        return
    text = to_text(file.read_bytes())
    for line in parse_stream(io.StringIO(text)):
        # The line itself is not shown: it may be a key.
        if line.error or (line.key and (line.value is None or not re.fullmatch(r"[\w.-]+", line.key))):
            number = line.original.line + re.split(r"\S", line.original.string)[0].count("\n")
            log.warning("Line %d of `.env` is left out. Write it as `NAME=value`, and close any quotes.", number)
    logging.getLogger("dotenv").setLevel(logging.ERROR)
    for name, value in dotenv_values(stream=io.StringIO(text)).items():
        try:
            if value and not env(name):
                os.environ[name] = value
        except ValueError as error:
            raise BobError(
                "`.env` holds a character that a variable cannot. Save it as UTF-8, in a UTF-8 locale."
            ) from error
