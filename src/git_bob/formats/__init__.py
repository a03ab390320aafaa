"""File formats: bytes in, bytes out.

`files` is the front: it shows, edits and writes a file of any format.

To add a document format, write a module or folder here that defines `FORMAT` (see `document`; `pdf` is a short
example), and add one line to `files.DOCUMENTS`.
"""
