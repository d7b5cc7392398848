"""The stored model of an engine that needs no run."""

from typing import NamedTuple

from .store import Project, put_active


class StoredModel(NamedTuple):
    """`fingerprint` names the data that the model was fitted on; `arrays` is safetensors."""

    fingerprint: str
    arrays: bytes


def stored(project: Project, engine: str) -> StoredModel | None:
    found = project.query("SELECT fingerprint, arrays FROM models WHERE engine = ?", engine)
    return StoredModel(*found[0]) if found else None


def store_as_active(project: Project, engine: str, model: StoredModel) -> None:
    with project.transaction() as db:
        db.execute("INSERT OR REPLACE INTO models VALUES (?, ?, ?)", (engine, *model))
        put_active(db, engine)
