"""The files of a repository: exports, the model's copy, the path gate, and what may be committed."""
