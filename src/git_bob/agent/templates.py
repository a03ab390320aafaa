"""Prompts, which are Markdown files."""

from importlib.resources import files
from string import Template


def render(package: str, name: str, /, **values: str) -> str:
    """Fill in one of the files in a package's folder `prompts`. A missing value is an error."""
    text = (files(package) / "prompts" / f"{name}.md").read_text(encoding="utf-8")
    return Template(text).substitute(values).strip()
