"""Replaces the usual hook, which would collect the compiled operators; see launch.py."""

module_collection_mode = "pyz+py"
