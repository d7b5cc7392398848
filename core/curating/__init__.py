"""From raw folders to a data set that others can train on; see docs/curating.md."""
