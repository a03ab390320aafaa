"""What the model is told: the thread, the instructions, the outline of the files, and attachments."""
