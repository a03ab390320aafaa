"""Gitea, and Forgejo, which has the same API. Both follow GitHub, whose parsing and events this builds on."""
