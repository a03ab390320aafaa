"""Files that are copied into the sandbox. The Python ones run in the project's Python, from version 3.7 on."""
