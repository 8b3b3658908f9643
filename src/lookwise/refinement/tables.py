"""The tables of `refine`: its original codes, with human work laid over them."""

import numpy as np
import pandas as pd

from lookwise.codes.doubts import DOUBTS
from lookwise.codes.intervals import ENDS, frames_from
from lookwise.codes.sides import OPPOSITE, Mirroring
from lookwise.results.records import Run, Settings, Sides
from lookwise.results.result import ORIGINAL, RUN, Contents, Result
from lookwise.screen.frame_tables import looks_of
from lookwise.screen.human import HumanWork, marked_mirroring
from lookwise.screen.labels import with_labels

Original = tuple[Run, pd.DataFrame, pd.DataFrame]
"""The record, frames and doubts before any human work."""


def code_again(result: Result) -> None:
    write_tables(result, result.settings(), result.original())


def write_tables(
    result: Result, settings: Settings, original: Original
) -> tuple[Run, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Write the original, and the record, frames, looks and doubts with human work. Give those."""
    run, frames, doubts = original
    run = run.but(input=settings.input)
    kept: Contents = {
        f"{ORIGINAL}/frames.csv": frames,
        f"{ORIGINAL}/{DOUBTS}": doubts,
        f"{ORIGINAL}/{RUN}": run.as_json(),
    }
    hashes, human = result.human_hashes(), HumanWork(result.journal(settings))
    mirroring, layout = run.mirroring, run.settings.layout or "sides"
    if (mark := marked_mirroring([human], None)) is not None:
        mirroring = Mirroring.stated(mark)
    if mirroring.mirrored != run.mirroring.mirrored and run.input.sides == "image":
        swapped = frames["look"].replace(OPPOSITE)
        frames = frames.assign(look=swapped, p_left=frames["p_right"], p_right=frames["p_left"])
    time_ms = frames["time_ms"].to_numpy(float)
    frames = with_labels(frames, human.over(None, time_ms, mirroring.mirrored, layout))
    unchecked = np.append(0, np.cumsum(frames["source"] != "human"))
    first, stop = frames_from(time_ms, doubts[ENDS]).T
    doubts = doubts[unchecked[stop] > unchecked[first]]
    doubts, looks = doubts.assign(rank=np.arange(len(doubts)) + 1), looks_of(frames)
    notes = human.notes(mirroring.mirrored, None, layout)
    run = run.but(
        refined_by=run.lookwise_version,
        sides=Sides.of(mirroring),
        human_files=hashes,
        human_frames=int((frames["source"] == "human").sum()),
        human=human.summary(frames, notes),
        warnings=run.warnings + notes,
    )
    tables = {"frames.csv": frames, "looks.csv": looks, DOUBTS: doubts}
    result.publish(run, {**kept, **tables}, settings, [hashes])
    return run, frames, looks, doubts
