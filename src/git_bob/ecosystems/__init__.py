"""How each kind of project is recognised, installed, built and tested."""

from git_bob.ecosystems.base import Build, Ecosystem, Setup
from git_bob.ecosystems.project import Project

__all__ = ["Build", "Ecosystem", "Project", "Setup"]
