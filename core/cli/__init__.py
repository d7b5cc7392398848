"""gridlens-cli: progress on stderr, results on stdout."""
