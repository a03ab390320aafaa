"""What the text of a change says: which parts are tests, which tests it rewrites, and which names it adds."""
