"""Refusing a file that is damaged, too large or not there, with a sentence that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager

from git_bob.core.errors import ToolError
from git_bob.core.text import one_line

MAX_FILE_BYTES = 50_000_000


def check(data: bytes) -> None:
    """Refuse what no format can open."""
    if len(data) > MAX_FILE_BYTES:
        raise ToolError(f"This file has {len(data):,} bytes, and the limit is {MAX_FILE_BYTES:,}. Use code on it.")
    if data.startswith(b"version https://git-lfs.github.com/spec/"):
        raise ToolError("This is only a Git LFS pointer: the file's content is not here. Work without it, and say so.")
    if not data:
        raise ToolError("This file is empty (0 bytes). Create it with write_file or with code.")


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Report a parser's failure as damage. Given broken input, these libraries raise errors of every class."""
    try:
        yield
    except ToolError:
        raise
    except Exception as error:
        cause = one_line(f"{type(error).__name__}: {error}")
        raise ToolError(f"This {kind} is corrupt, or of a kind that cannot be read ({cause}).") from error
