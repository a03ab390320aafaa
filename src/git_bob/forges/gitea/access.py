"""Who may do what in a repository on Gitea or Forgejo."""

from functools import cached_property
from urllib.parse import quote

from git_bob.core.errors import ForgeError
from git_bob.core.threads import Permission
from git_bob.forges.gitea.api import Api
from git_bob.forges.gitea.parsing import WORKFLOW_ACCOUNTS
from git_bob.forges.payloads import Json

_PERMISSIONS: dict[str, Permission] = {"owner": "admin", "admin": "admin", "write": "write", "read": "read"}
_ACTION = "look up a permission"


class Access:
    """The permissions in one repository. Each account is asked about once."""

    def __init__(self, api: Api, owner: str) -> None:
        self._api = api
        self._owner = owner
        self._known: dict[str, Permission] = {}
        self._may_ask = True

    def permission(self, login: str) -> Permission:
        """What an account may do. Without an administrator's token, a reader is not told from a stranger."""
        if login not in self._known:
            self._known[login] = self._look_up(login)
        return self._known[login]

    def role(self, login: str) -> str:
        """An author's relation to the repository. Whoever cannot be looked up is an outsider."""
        if login in WORKFLOW_ACCOUNTS:
            return "bot"
        try:
            permission = self.permission(login)
        except ForgeError as error:
            if error.status not in (401, 403):
                raise
            return "outsider"
        if permission in ("admin", "write"):
            return "collaborator"
        return "outsider"

    def _look_up(self, login: str) -> Permission:
        reported = self._reported_permission(login)
        if reported in ("admin", "write") or login not in self._assignable:
            return reported or "none"
        # What a team grants is missing from the forge's answer, so those who can be assigned need a closer look.
        if self._teams is not None:
            return self._permission_through_teams(login, self._teams, reported)
        if login.lower() == self._owner.lower():
            return "admin"
        return "write"

    def _reported_permission(self, login: str) -> Permission | None:
        """The forge's own answer, or None: only an administrator of the repository gets one."""
        if not self._may_ask:
            return None
        try:
            found = self._api.find(_ACTION, f"collaborators/{quote(login, safe='')}/permission")
        except ForgeError as error:
            if error.status != 403:
                raise
            self._may_ask = False
            return None
        if not found:
            return "none"
        return _PERMISSIONS.get(found["permission"], "none")

    def _permission_through_teams(self, login: str, teams: list[Json], reported: Permission | None) -> Permission:
        """The permission of somebody who can be assigned in an organisation's repository."""
        writing_teams = [team for team in teams if _may_write(team)]
        # Only through a team can somebody be assigned who may not write.
        if len(writing_teams) == len(teams):
            return "write"
        if reported:
            # The forge's answer does cover the owners.
            writing_teams = [team for team in writing_teams if team["permission"] != "owner"]
        members_by_team = [self._members(team["id"]) for team in writing_teams]
        if any(members and login in members for members in members_by_team):
            return "write"
        if reported and None not in members_by_team:
            return reported
        raise ForgeError(
            f"The forge does not tell the bot whether {login} is in a team that may write. Add the bot's account to "
            "those teams, let it administer this repository, and give its token the scope `read:organization`.",
            403,
        )

    @cached_property
    def _assignable(self) -> set[str]:
        return {user["login"] for user in self._api.get(_ACTION, "assignees")}

    @cached_property
    def _teams(self) -> list[Json] | None:
        """The teams with access, or None in a person's repository."""
        try:
            return self._api.pages(_ACTION, "teams")
        except ForgeError as error:
            if error.status != 405:
                raise
            return None

    def _members(self, team_id: int) -> set[str] | None:
        """The logins in a team, or None where the bot may not see them."""
        try:
            return {user["login"] for user in self._api.pages(_ACTION, f"/teams/{team_id}/members")}
        except ForgeError as error:
            if error.status not in (403, 404):
                raise
            return None


def _may_write(team: Json) -> bool:
    units = team["units_map"] or {}
    return units.get("repo.code") in ("write", "admin", "owner")
