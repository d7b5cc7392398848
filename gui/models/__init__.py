"""Qt-side state: the open project, thumbnails and settings."""
