"""Long work: progress, cancel, and the worker process."""
