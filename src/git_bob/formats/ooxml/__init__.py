"""What the Office formats share: the archive, and text that is shown as Markdown and edited in place."""
