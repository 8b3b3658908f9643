"""What a blind journal says: which trials were drawn, for whom, and what was handed in."""

from lookwise.results.edits import HandIn, Joining, Sample, coder_key
from lookwise.results.journal import Journal


def samples_in(journal: Journal, *coders: str) -> list[Sample]:
    """Give the drawn trials that all of `coders` are to code, in order of onset."""
    joinings, wanted, samples = journal.standing(Joining), set(map(coder_key, coders)), []
    for sample in journal.standing(Sample):
        everyone = [*sample.coders, *(one.joiner for one in joinings if sample.id in one.samples)]
        if wanted <= set(map(coder_key, everyone)):
            samples.append(sample.but(coders=everyone))
    return sorted(samples, key=lambda sample: sample.onset_ms)


def coders_of(samples: list[Sample]) -> list[str]:
    """Give each coder once, as their name was first spelled, in the order of the alphabet."""
    newest_first = sorted(samples, key=lambda sample: sample.at, reverse=True)
    names = {coder_key(name): name for sample in newest_first for name in sample.coders}
    return [names[key] for key in sorted(names)]


def handed_in(journal: Journal, coder: str) -> dict[str, HandIn]:
    """Give what a coder first handed in, by the id of its sample."""
    return {edit.sample: edit for edit in reversed(journal.standing(HandIn)) if edit.is_by(coder)}


def unfinished(journal: Journal, coder: str) -> list[Sample]:
    done = handed_in(journal, coder)
    return [sample for sample in samples_in(journal, coder) if sample.id not in done]
