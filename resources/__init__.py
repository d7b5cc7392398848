"""The icon, the style sheet, the templates, the guide and the drawn sample."""

from pathlib import Path

FOLDER = Path(__file__).parent
# An installer adds these, and a folder of weights.
NOTICES, EDITION = FOLDER / "third-party-notices.txt", FOLDER / "edition.txt"


def edition() -> str | None:
    """'cpu' or 'cuda' in an installed app; None when run from source."""
    return EDITION.read_text(encoding="utf-8") if EDITION.exists() else None
