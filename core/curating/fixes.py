"""What each key does to a finding. No fix touches a file."""

from collections.abc import Callable
from functools import partial

from ..errors import counted
from ..project import curation, edits
from ..project.store import Project
from .findings import Finding, Findings, Kind

type Fix = Callable[[Project], None]

_LIKELY = 0.15  # under this doubt, most labels are right


def choice_count(finding: Finding) -> int:
    """Of duplicates to keep, or of sides to take. 0 where the only fix is removal."""
    if finding.kind == Kind.DUPLICATE:
        return len(finding.ids)
    return len(finding.sides) if finding.sides[1:] else 0


def first_choice(finding: Finding) -> int:
    if finding.kind == Kind.DUPLICATE or (finding.kind == Kind.LABEL and finding.score < _LIKELY):
        return 0
    return 1 if choice_count(finding) else -1


def describe(findings: Findings, finding: Finding, choice: int) -> str:
    if finding.kind == Kind.DUPLICATE:
        lost = sum(findings.region_counts.get(each, 0) for each in _kept_first(finding, choice)[1:])
        return "Keep this one" + f", and lose {counted(lost, 'region')}" * bool(lost)
    if choice < 0:
        return "Remove from the project"
    name = findings.class_name(finding.sides[choice].class_id)
    return f"{'Label as' if choice else 'Keep as'} “{name}”" if name else "Leave it unlabelled"


def fix(findings: Findings, finding: Finding, choice: int) -> Fix:
    if finding.kind == Kind.DUPLICATE:
        return partial(curation.keep_firsts, duplicates=[_kept_first(finding, choice)])
    if choice < 0:
        return remove(finding, choice)
    return relabel(findings, finding, findings.class_name(finding.sides[choice].class_id))


def relabel(findings: Findings, finding: Finding, name: str | None) -> Fix:
    """A label that a person has weighed against the doubt is not doubted again."""
    weighed = findings.hashes(finding) if finding.kind == Kind.LABEL else []
    settled = [(Kind.LABEL.value, each) for each in weighed]
    return partial(curation.decide, names=dict.fromkeys(finding.ids, name), dismissed=settled)


def remove(finding: Finding, choice: int) -> Fix:
    """Of duplicates, the chosen one."""
    if finding.kind == Kind.DUPLICATE:
        return partial(curation.keep_firsts, duplicates=[_kept_first(finding, choice)[1::-1]])
    return partial(edits.remove_items, item_ids=finding.ids)


def dismiss(findings: Findings, finding: Finding) -> Fix:
    if finding.kind == Kind.CONFLICT:
        return fix(findings, finding, 0)
    return partial(curation.dismiss, kind=finding.kind.value, hashes=findings.hashes(finding))


def _kept_first(finding: Finding, choice: int) -> list[int]:
    return list(dict.fromkeys((finding.ids[choice], *finding.ids)))
