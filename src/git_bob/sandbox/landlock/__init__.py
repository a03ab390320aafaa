"""The sandbox for containers, where no namespace can be made.

`launcher` runs in the bot and plans each command. `supervisor` carries the plan out in a process of its own, with
`staging`, `confine` and `seccomp`. Those four start before every command, without site-packages, so they and this file
import only the standard library and one another.
"""
