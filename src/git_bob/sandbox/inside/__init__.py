"""Programs that run in a process of their own, in or around the sandbox. They import nothing else of git-bob."""
