"""The icon, the style sheet and the drawn sample."""

from pathlib import Path

FOLDER = Path(__file__).parent
