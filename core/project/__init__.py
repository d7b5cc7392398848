"""The project file: one SQLite database holding all that a person made."""
