"""For people who build their own agents: see docs/toolkit.md."""

from git_bob.agent.agent import Agent
from git_bob.toolkit.agent import connect, run_agent
from git_bob.toolkit.github import GitHubToolkit

__all__ = ["Agent", "GitHubToolkit", "connect", "run_agent"]
