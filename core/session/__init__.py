"""An open project as a window sees it, kept current by background threads and workers."""
