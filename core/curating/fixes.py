"""What each key does to a finding. No fix touches a file."""

from collections.abc import Callable
from functools import partial

from ..project import curation, edits
from ..project.store import Project
from .findings import Finding, Findings, Kind

Fix = Callable[[Project], None]


def choice_count(finding: Finding) -> int:
    """Of duplicates to keep, or of sides to take. 0 where the only fix is removal."""
    if finding.kind == Kind.DUPLICATE:
        return len(finding.ids)
    return len(finding.sides) if finding.sides[1:] else 0


def first_choice(finding: Finding) -> int:
    return 0 if finding.kind == Kind.DUPLICATE else 1 if choice_count(finding) else -1


def describe(findings: Findings, finding: Finding, choice: int) -> str:
    if finding.kind == Kind.DUPLICATE:
        return "Keep this one"
    if choice < 0:
        return "Remove from the project"
    name = findings.class_name(finding.sides[choice].class_id)
    return f"{'Label as' if choice else 'Keep as'} “{name}”" if name else "Leave it unlabelled"


def fix(findings: Findings, finding: Finding, choice: int) -> Fix:
    if finding.kind == Kind.DUPLICATE or choice < 0:
        return remove(finding, choice)
    return relabel(findings, finding, findings.class_name(finding.sides[choice].class_id))


def relabel(findings: Findings, finding: Finding, name: str | None) -> Fix:
    """A label that a person has just weighed is not doubted again."""
    settled = [(Kind.LABEL.value, each) for each in findings.hashes(finding)]
    return partial(curation.decide, names=dict.fromkeys(finding.ids, name), dismissed=settled)


def remove(finding: Finding, choice: int) -> Fix:
    """Of duplicates, all but the chosen one."""
    if finding.kind == Kind.DUPLICATE:
        order = list(dict.fromkeys((finding.ids[choice], *finding.ids)))
        return partial(curation.keep_firsts, duplicates=[order])
    return partial(edits.remove_items, item_ids=finding.ids)


def dismiss(findings: Findings, finding: Finding) -> Fix:
    if finding.kind == Kind.CONFLICT:
        return fix(findings, finding, 0)
    return partial(curation.dismiss, kind=finding.kind.value, hashes=findings.hashes(finding))
