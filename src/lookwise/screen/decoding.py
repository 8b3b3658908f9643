"""From a face's gaze, lids and head to a look in every frame, those with no eyes included."""

from dataclasses import dataclass

import numpy as np

from lookwise.codes.arrays import Array, Bools, Floats
from lookwise.codes.looks import frame_offsets
from lookwise.screen.calibration import AWAY, Screen
from lookwise.screen.states import BLINKING, MISSING, OPEN, PASSING, State, state_chances
from lookwise.screen.time_model import TimeModel, normalised
from lookwise.screen.track import FaceTrack, runs_of

DARK, OUT_OF_FRAME, COVERED, NO_FACE = "dark", "out of frame", "covered", "no face"
FROZEN = "frozen"

_DARK_LEVEL = 12
_GLITCH_MS = 400  # a face that is lost at the picture's edge for less has not left
_EDGE_MS = 150
_SHUT_AWAY, _SHUT_IN_A_STILL = 0.97, 0.9  # one picture may have caught a blink
# Lids under this share of their usual opening are lowered, give or take the second number.
_LOWERED = (0.48, 0.06)
# How many times likelier each sign is in a look away than in a look at the screen.
_LOWERED_ODDS, _TURNED_ODDS = 30, 30
_STILL_SHARES = (0.4, 0.4, 0.2)
# A face's errors last: all the frames this near count as so many independent ones.
_LASTING_MS, _INDEPENDENT_FRAMES = 250, 1.5
_BLUNDERS = 0.005  # the share of codes that are wrong for a cause that no evidence shows


@dataclass(frozen=True)
class Decoded:
    """One row a frame."""

    probabilities: Floats
    """Of image left, image right and away. NaN where the frame is missing."""
    reason: Array
    """Why the frame is missing, or empty."""


def decode_stills(track: FaceTrack, screen: Screen, likelihoods: Floats) -> Decoded:
    """Judge each picture by itself."""
    probabilities = normalised(
        (_with_lids_and_head(track, screen, likelihoods) * _STILL_SHARES) ** _INDEPENDENT_FRAMES
    )
    turned = ~track.has_gaze & (track.turned > 0.5)
    probabilities[turned] = _mostly_away(track.turned[turned])
    probabilities[track.shut] = _mostly_away(_SHUT_IN_A_STILL)
    return _with_reasons(track, probabilities, np.zeros(len(probabilities), bool))


def decode(track: FaceTrack, screen: Screen, likelihoods: Floats, model: TimeModel) -> Decoded:
    """Judge each frame with its neighbours, so that a blink is no look away."""
    likelihoods = _with_lids_and_head(track, screen, likelihoods)
    likelihoods *= _shares(likelihoods[track.has_gaze])
    likelihoods /= likelihoods.max(axis=1, keepdims=True)
    gone = track.vacated | _left_the_picture(track)
    states = state_chances(model, track.time_ms, _of_states(track, screen, likelihoods, gone))
    looks = states[:, OPEN]
    looks[:, :AWAY] += states[:, BLINKING] + states[:, PASSING]
    missing = states[:, MISSING].sum(axis=1, keepdims=True)
    probabilities = (
        with_lasting_errors(track, likelihoods, normalised(looks + 1e-12) ** model.sharpness)
        * looks.sum(axis=1, keepdims=True)
        + states[:, [State.SHUT]] * _mostly_away(_SHUT_AWAY)
        + states[:, [State.TURNED]] * _mostly_away(float(np.mean(model.unseen_away)))
        + missing / 3
    )
    return _with_reasons(track, np.where(missing > 0.5, np.nan, probabilities), gone)


def _lowered(track: FaceTrack, screen: Screen) -> Floats:
    """Give the chance that the lids are lower than this participant's are for the screen."""
    share, spread = _LOWERED
    return np.asarray(0.5 + 0.5 * np.tanh((share - track.openness / screen.openness) / spread / 2))


def _with_lids_and_head(track: FaceTrack, screen: Screen, likelihoods: Floats) -> Floats:
    odds = (1 + _LOWERED_ODDS * _lowered(track, screen)) * (1 + _TURNED_ODDS * track.turned**2)
    return np.column_stack([likelihoods[:, :AWAY], likelihoods[:, AWAY] * odds])


def _of_states(track: FaceTrack, screen: Screen, looks: Floats, gone: Bools) -> Floats:
    """Give how well each `State` explains each frame, from 0 to 1."""
    fits = np.zeros((len(looks), len(State)))

    def fit(frames: Bools, states: list[State], how_well: Floats | float) -> None:
        fits[np.ix_(np.flatnonzero(frames), np.array(states))] = np.broadcast_to(
            how_well, (len(looks), len(states))
        )[frames]

    turned = np.nan_to_num(track.turned)[:, None]
    lowered = _lowered(track, screen)[:, None]
    fit(track.has_gaze, OPEN, looks)
    fit(track.has_gaze, BLINKING, lowered * (1 - turned))
    fit(track.has_gaze, [*PASSING, State.SHUT], lowered / 2)

    fit(track.shut, [*BLINKING, State.SHUT], 1)
    fit(track.shut, PASSING, 0.3)
    fit(track.shut, [State.AWAY, State.TURNED], np.maximum(turned, 0.3))

    hidden = ~track.has_gaze & ~track.shut
    fit(hidden, [*PASSING, State.COVERED, State.ABSENT], (1 - turned) ** 2 + 0.002)
    fit(hidden, BLINKING, 0.5 * (1 - turned) ** 2)
    fit(hidden, [State.AWAY], turned**2)
    fit(hidden, [State.TURNED], 1)

    dark = track.picture_brightness < _DARK_LEVEL
    absent = ~track.found & (dark | track.displaced | gone)
    fits[absent], fits[track.frozen] = np.eye(len(State))[[State.ABSENT, State.FROZEN]]
    return fits


def with_lasting_errors(track: FaceTrack, likelihoods: Floats, looks: Floats) -> Floats:
    """Hold each look to what its frames show on average, however many of them there are.

    The time model takes frames as independent, so alone it grows certain of any long look.
    """
    time_ms, looks = track.time_ms, normalised(looks)
    first = np.searchsorted(time_ms, time_ms - _LASTING_MS)
    last = np.searchsorted(time_ms, time_ms + _LASTING_MS, side="right")

    def nearby(values: Floats) -> Floats:
        totals = np.cumsum(np.pad(values, [(1, 0), (0, 0)]), axis=0)
        return np.asarray(totals[last] - totals[first])

    log_odds = np.log(np.nan_to_num(likelihoods, nan=1).clip(1e-4))
    probabilities = np.zeros_like(looks)
    for look, chance in enumerate(looks.T[..., None]):
        weights = chance * track.has_gaze[:, None]
        seen = nearby(weights).clip(0)
        mean = nearby(weights * log_odds) / (seen + 1e-6)
        if look == AWAY:  # a head that is turned away owes nothing to its neighbours' gaze
            seen *= track.has_gaze[:, None]
        shown = normalised(np.exp(_INDEPENDENT_FRAMES * mean))
        probabilities += (
            chance * (seen * shown + 0.02 * np.eye(looks.shape[1])[look]) / (seen + 0.02)
        )
    return probabilities


def _shares(likelihoods: Floats) -> Floats:
    """Give this recording's own share of each look, so that doubtful frames keep its preference."""
    shares = np.full(3, 1 / 3)
    for _ in range(8):
        shares = 0.9 * normalised(normalised(likelihoods * shares).sum(axis=0) + 5) + 0.1 / 3
    return np.asarray(shares**0.5)  # every frame of a look counts it again, so each gets a part


def _mostly_away(chance: Floats | float) -> Floats:
    return np.stack([(1 - chance) / 2, (1 - chance) / 2, chance], axis=-1)


def _left_the_picture(track: FaceTrack) -> Bools:
    """Mark the faceless runs that begin or end with the face crossing the picture's edge."""
    gone, offset_ms = np.zeros(len(track.time_ms), bool), frame_offsets(track.time_ms)
    for first, last in runs_of(~track.has_gaze):
        if offset_ms[last - 1] - track.time_ms[first] > _GLITCH_MS:
            for start, stop in np.add(runs_of(~track.found[first:last]), first).tolist():
                gone[start:stop] = _crosses(track, start - 1, -1) or _crosses(track, stop, 1)
    return gone


def _crosses(track: FaceTrack, frame: int, inward: int) -> bool:
    """Whether the face in a frame next to a gap would, moving as it does, be half outside."""
    if not 0 <= frame < len(track.time_ms):
        return False
    frames = np.clip([frame, frame + 2 * inward], 0, len(track.time_ms) - 1)
    (centre, before), width = track.box[frames, :2] + track.box[frames, 2:] / 2, track.box[frame, 2]
    elapsed_ms = max(np.ptp(track.time_ms[frames]), 1)
    centre += np.nan_to_num(centre - before) * _EDGE_MS / elapsed_ms
    centre -= track.view[frame, :2]
    return bool(np.minimum(centre, track.view[frame, 2:] - centre).min() < width / 4)


def _with_reasons(track: FaceTrack, probabilities: Floats, gone: Bools) -> Decoded:
    causes = {
        "": ~np.isnan(probabilities[:, 0]),
        DARK: np.fmin(track.brightness, track.picture_brightness) < _DARK_LEVEL,
        FROZEN: track.frozen,
        COVERED: track.found,
        OUT_OF_FRAME: gone,
    }
    first = np.select(list(causes.values()), range(len(causes)), -1)
    probabilities = probabilities * (1 - 1.5 * _BLUNDERS) + _BLUNDERS / 2
    return Decoded(probabilities, np.array([*causes, NO_FACE], object)[first])
