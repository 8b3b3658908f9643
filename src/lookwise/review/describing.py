"""Edits in a coder's words, and which two edits are about the same thing."""

from lookwise.results import edits


def clock(ms: float) -> str:
    """Give a time as a player shows it.

    >>> clock(61_240)
    '1:01.2'
    """
    minutes, tenths = divmod(round(ms / 100), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def span_of(edit: edits.Edit) -> tuple[float, float] | None:
    """Give the stretch of the recording that an edit is about, if it is about one."""
    match edit:
        case edits.WithLooks(looks=parts) | edits.AcceptedTargets(entries=parts):
            return min(one.onset_ms for one in parts), max(one.offset_ms for one in parts)
        case edits.Targeting(entry=part) | (edits.TrialMark() as part):
            return part.onset_ms, part.offset_ms
        case edits.TimedRoomEdit(entry=moment) | (edits.FaceChoice() as moment):
            return moment.time_ms, moment.time_ms + 1
    return None


def describe(edit: edits.Edit) -> str:
    """Name an edit, to follow "Undone:"."""
    span = span_of(edit)
    return _what(edit) + (f" at {clock(span[0])}" if span else "")


def _what(edit: edits.Edit) -> str:
    match edit:
        case edits.Coding(kind="code"):
            return f"the code “{edit.looks[0].target}”"
        case edits.MirrorMark():
            return "marking as mirrored" if edit.mirrored else "marking as not mirrored"
        case edits.Exclusion():
            return f"the exclusion “{edit.reason}”" if edit.reason else "including it again"
        case edits.TrialMark():
            verb = "removing" if edit.removed else "setting" if edit.was else "marking"
            return f"{verb} trial “{edit.trial}”"
        case edits.Shape():
            verb = (
                "deleting" if edit.kind == "erase" else "changing" if edit.replaces else "drawing"
            )
            return f"{verb} the region “{edit.entry.get('label')}”"
        case edits.Targeting():
            return f"the target “{edit.entry.target or 'another person'}”"
        case edits.Naming() | edits.Regrouping():
            return _PERSON[edit.kind].format(edit.entry.name)
    return _PLAIN.get(edit.kind, "an edit")


_PERSON = {
    "name": "the name “{}”",
    "rename": "the name “{}”",
    "merge": "merging someone into “{}”",
    "split": "splitting a person",
    "ignore": "ignoring “{}”",
}
_PLAIN = {
    "accept": "accepting the stretch",
    "confirm": "accepting the stretch",
    "face": "the choice of face",
    "label": "the gaze label",
    "remove": "removing a label or restoring a person",
    "finish": "handing in the trial",
}
_LOOKS = (edits.Coding, edits.Targeting, edits.AcceptedTargets)
_PEOPLE = (edits.Naming, edits.Regrouping)


def clashes(new: edits.Edit, unseen: edits.Edit, *, same_clip: bool) -> bool:
    """Whether an edit could undo one that its coder has not seen, or rests on what that changed."""
    match new, unseen:
        case edits.MirrorMark(mirrored=wanted), edits.MirrorMark(mirrored=marked):
            return wanted != marked
        case (edits.Exclusion(), edits.Exclusion()) | (edits.FaceChoice(), edits.Coding()):
            return True
        case edits.Coding() | edits.FaceChoice(), edits.FaceChoice():
            return True
        case edits.TrialMark(trial=name, was=was), edits.TrialMark() as other:
            return same_clip and bool({name, was or name} & {other.trial, other.was})
        case edits.Shape(replaces=old, kind=kind), edits.Shape() | edits.Targeting():
            return bool(old) or kind == "erase"
    if isinstance(unseen, _PEOPLE):
        return isinstance(new, _PEOPLE + _LOOKS)
    ours, theirs = span_of(new), span_of(unseen)
    if same_clip and isinstance(new, _LOOKS) and isinstance(unseen, _LOOKS) and ours and theirs:
        return ours[0] < theirs[1] and theirs[0] < ours[1]
    return False
