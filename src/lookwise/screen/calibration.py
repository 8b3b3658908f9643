"""Where the screen lies in a recording's gaze, found without labels.

Gaze is measured from the line to the camera. With the camera at the top centre of the screen, the
boundary between the sides is thus near zero wherever the face sits in the picture, and what is
left to find is the error that is particular to this face, and the screen's size. For a camera
elsewhere, `camera` gives another prior.

The fit weighs places, not time: a place counts much the same whether it was looked at for ten
seconds or ten minutes. So a preference cannot move the boundary, and a long look at a toy cannot
stretch the screen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from lookwise.codes.arrays import Array, Floats, Ints
from lookwise.codes.looks import frame_offsets
from lookwise.screen.track import FaceTrack

Layout = Literal["sides", "single", "three"]
Spots = tuple[tuple[float, float], ...]
"""The middles of more than two stimuli, from -1 to 1 toward the image's right and upward."""
IMAGE_LEFT, IMAGE_RIGHT, AWAY = range(3)
"""The order of the three looks in every array of this package."""
CENTRE, UNKNOWN = 3, -1
CODED = 4
"""Added to a look that a human coded, which is surer than a stimulus's place."""

# Lookit centres its stimuli at 20% and 80% of the width of a screen of about 16:10.
_HALF_WIDTH_PER_SIDE, _HALF_HEIGHT_PER_SIDE = 1 / 0.6, 1.05
# The network reads a change of pitch at about two thirds of its size, so in coding the screen is
# taken as that much lower, unless the participant's looks spread further.
_PITCH_GAIN, _HALF_HEIGHT_PER_SCATTER = 0.62, 2.4
# The share of looks at the screen that land on a stimulus, and their spread in sides. Fitting
# takes them as tight, so that stray places cannot pull it. Coding takes them as loose.
_FITTING, _CODING = (0.98, 0.14), (0.9, 0.25)
_ONE_STIMULUS = (0.3, 0.45)  # it may fill the screen
_CENTRAL_SHARE = 0.08  # of looks at the screen: they land between the sides, and tell for neither
_AWAY_SD = (28.0, 22.0)
# Beside those, this many again go to the keyboard or the hands, about so far under the screen.
_BELOW_SHARE, _BELOW_DEG = 0.5, 6.0
# The network's spread includes each face's constant error in pitch, which a fit takes out. What is
# left is under this share in nine of ten validation recordings.
_LEFT_BY_A_FIT = (1.0, 0.35)

_USUAL_OPENNESS = 0.7  # a quantile, which holds for a child who mostly looks down
_LEAST_OPENNESS = 0.75
_ONE_SD_APART = (0.6, 0.9)  # quantiles of a normal curve

_MOST_SAMPLES = 200
_PLACE_DEG = 4.0
# A much-visited place counts as this many independent fixations, and half that after these seconds.
_UNCODED_PLACE, _CODED_PLACE = (3.5, 6.0), (8.0, 2.0)
_USUAL_SHARES = np.array([0.3, 0.3, 0.38, 0.02], np.float32)
_FOLLOWS_TARGET, _CODED_RIGHT = 0.7, 0.95


@dataclass(frozen=True)
class Prior:
    """What to expect of a screen, in degrees. A laptop's stimuli lie about 11° to either side."""

    boundary_deg: float = 0.0
    boundary_sd_deg: float = 2.2
    side_deg: float = 11.0
    log_side_sd: float = 0.24
    pitch_deg: float = -9.0
    pitch_sd_deg: float = 6.0
    boundary_per_side: float = 0.0
    pitch_per_side: float = -0.75
    """With `boundary_per_side`: how a larger screen's centre lies further from the camera."""
    tall: float = 1.0
    """The screen's height for its width, where 16:10 is 1."""

    def grid(self) -> tuple[tuple[Floats, Floats, Floats], Floats]:
        """Give the boundaries, sides and pitches to try, and the log odds of each combination."""
        across, wide, high = np.ix_(
            np.linspace(-4, 4, 21), np.linspace(-3, 3, 9), np.linspace(-3.3, 3.3, 17)
        )
        side = self.side_deg * np.exp(wide * self.log_side_sd)
        pitch = self.pitch_deg + high * self.pitch_sd_deg
        lower = -self.pitch_per_side * (side - self.side_deg) / self.pitch_sd_deg
        axes = (self._boundary_at(side) + across * self.boundary_sd_deg, side, pitch)
        return axes, -0.5 * (across**2 + wide**2 + (high + lower) ** 2)

    def _boundary_at(self, side_deg: Array | float) -> Array:
        if not self.boundary_per_side:  # the grid then stays a product of its axes, and quick
            return np.asarray(self.boundary_deg)
        return np.asarray(self.boundary_deg + self.boundary_per_side * (side_deg - self.side_deg))

    def in_a_mirror(self) -> "Prior":
        return replace(
            self, boundary_deg=-self.boundary_deg, boundary_per_side=-self.boundary_per_side
        )

    def expects(self, screen: "Screen") -> bool:
        """Whether a fitted boundary and size lie within about two standard deviations."""
        across = (screen.boundary_deg - self._boundary_at(screen.side_deg)) / self.boundary_sd_deg
        wide = np.log(screen.side_deg / self.side_deg) / self.log_side_sd
        return bool(max(abs(across), abs(wide)) < 2.2)

    def screen(self, layout: Layout, spots: Spots = ()) -> "Screen":
        """Give the screen for pictures that allow no fit."""
        if self.side_deg == LAPTOP.side_deg:  # nothing rules out a desktop monitor
            wider = Prior(
                side_deg=15.0, log_side_sd=0.35, pitch_deg=self.pitch_deg - 2, pitch_sd_deg=9.0
            )
            return replace(wider, boundary_deg=self.boundary_deg).screen(layout, spots)
        spreads = (self.boundary_sd_deg, self.side_deg * self.log_side_sd, self.pitch_sd_deg)
        where = (self.boundary_deg, self.side_deg, self.pitch_deg)
        return Screen(layout, *where, *spreads, tall=self.tall, spots=spots)


LAPTOP = Prior()


@dataclass(frozen=True)
class Screen:
    """The screen in degrees of gaze, for a face at the distance of `eye_span_share`."""

    layout: Layout
    boundary_deg: float
    side_deg: float
    """From the boundary to the middle of either side's stimulus."""
    pitch_deg: float
    boundary_sd_deg: float
    side_sd_deg: float
    pitch_sd_deg: float
    eye_span_share: float | None = None
    """The face's usual size, as a share of the picture's longer side."""
    scatter_deg: float = 6.0
    """How far this participant's looks at the screen spread up and down."""
    openness: float = 0.8
    """How far this participant's eyes are usually open. The default suits narrow eyes."""
    tall: float = 1.0
    spots: Spots = ()
    evidence: float = 0.0
    """The log likelihood of the visit's gaze under the prior, by which priors are compared."""

    @property
    def half_size_deg(self) -> Floats:
        """From the centre to the edges, across and up, as the gaze network reads them."""
        height = self.tall * _PITCH_GAIN * _HALF_HEIGHT_PER_SIDE
        return np.array([_HALF_WIDTH_PER_SIDE * self.side_deg, height * self.side_deg])

    @property
    def spots_in_sides(self) -> Floats:
        return np.asarray(np.reshape(self.spots, (-1, 2)) * self.half_size_deg / self.side_deg)

    def resized(self, half_width_deg: float, half_height_deg: float) -> "Screen":
        across, up = (half_width_deg, half_height_deg) / self.half_size_deg
        return replace(self, side_deg=self.side_deg * across, tall=self.tall * up / across)

    def points(self, track: FaceTrack) -> tuple[Floats, Floats]:
        """Give where each frame's gaze falls, as in `Spots`, and its spread."""
        gaze, sd = self._aim_and_doubt(track)
        points = (gaze - (self.boundary_deg, self.pitch_deg)) / self.half_size_deg
        by_size = points.clip(-1, 1) * self.side_sd_deg / self.side_deg
        return points, np.hypot(sd / self.half_size_deg, by_size)

    def aim(self, track: FaceTrack) -> tuple[Floats, Floats]:
        """Give the gaze and its spread as they would be from the usual distance."""
        gaze, sd = track.gaze_deg, track.gaze_sd_deg
        if self.eye_span_share is None:
            return gaze, sd
        # A child who leans in turns the eyes further to reach the same point.
        nearness = np.clip(_span_share(track) / self.eye_span_share, 0.6, 1.6)[:, None]
        return np.degrees(np.arctan(np.tan(np.radians(gaze)) / nearness)), sd / nearness

    def _aim_and_doubt(self, track: FaceTrack) -> tuple[Floats, Floats]:
        gaze, sd = self.aim(track)
        if self.eye_span_share is not None:
            sd = sd * _LEFT_BY_A_FIT
        return gaze, np.hypot(sd, (self.boundary_sd_deg, self.pitch_sd_deg))

    def likelihoods(self, track: FaceTrack) -> Floats:
        """Give the density of each frame's gaze under each look, or NaN where it has none."""
        gaze, unsure = self._aim_and_doubt(track)
        where = (self.boundary_deg, self.side_deg, self.pitch_deg)
        shown = _HALF_HEIGHT_PER_SCATTER * self.scatter_deg / _HALF_HEIGHT_PER_SIDE / self.side_deg
        left, right, away, centre = _densities(
            gaze,
            unsure,
            self.layout,
            *where,
            _CODING,
            self.side_sd_deg,
            max(shown, _PITCH_GAIN * self.tall),
            _BELOW_SHARE,
            self.spots_in_sides,
            self.boundary_deg,
        )
        central = _CENTRAL_SHARE * centre
        return np.column_stack([left + central, right + central, away])


def calibrate(
    tracks: Sequence[FaceTrack],
    layout: Layout,
    known: Sequence[Ints] | None = None,
    prior: Prior = LAPTOP,
    spots: Spots = (),
) -> Screen:
    """Fit one screen to the tracks of one visit.

    `known` gives for each track's frames where the stimulus was (`IMAGE_LEFT`, `IMAGE_RIGHT`,
    `CENTRE`), or `CODED` plus the look that a human saw, or `UNKNOWN`.
    """
    usable = np.concatenate([track.has_gaze for track in tracks])
    unfitted = prior.screen(layout, spots)
    if not usable.any():
        return unfitted
    span = float(np.median(np.concatenate([_span_share(track) for track in tracks])[usable]))
    aims = [replace(unfitted, eye_span_share=span).aim(track) for track in tracks]
    every, sd = (np.concatenate(parts)[usable] for parts in zip(*aims, strict=True))
    lengths = np.concatenate([frame_offsets(track.time_ms) - track.time_ms for track in tracks])
    told = np.concatenate(known)[usable] if known else np.full(len(every), UNKNOWN)
    not_away = every[told != CODED + AWAY]
    picks, weights = _sample_places(every, lengths[usable] / 1000, told)
    gaze, sd, told = every[picks].astype(np.float32), sd[picks].astype(np.float32), told[picks]

    grid, log_prior = prior.grid()
    boundary, side, pitch = (axis[..., None].astype(np.float32) for axis in grid)
    trust = np.select([told >= CODED, told != UNKNOWN], [_CODED_RIGHT, _FOLLOWS_TARGET])[:, None]
    shares = ((1 - trust) * _USUAL_SHARES + trust * np.eye(4)[told % CODED]).astype(np.float32)
    fitting = partial(
        _densities, tall=prior.tall, spots=unfitted.spots_in_sides, ahead=prior.boundary_deg
    )
    densities = fitting(gaze, sd, layout, boundary, side, pitch, _FITTING)
    mixture = sum(share * density for share, density in zip(shares.T, densities, strict=True))
    log_odds = np.log(mixture) @ weights + log_prior
    posterior = np.exp(log_odds - log_odds.max())
    evidence = float(log_odds.max() + np.log(posterior.sum() / np.exp(log_prior).sum()))
    posterior /= posterior.sum()

    def estimate(axis: Floats) -> tuple[float, float]:
        mean = float((posterior * axis).sum())
        return mean, float((posterior * (axis - mean) ** 2).sum() ** 0.5)

    means, sds = zip(*map(estimate, grid), strict=True)
    # Looks at one small stimulus are no sign that the screen is small.
    side_deg = max(means[1], prior.side_deg) if layout == "single" else means[1]
    screen = Screen(layout, means[0], side_deg, means[2], sds[0], sds[1], sds[2], span)
    screen = replace(screen, tall=prior.tall, spots=spots, evidence=evidence)
    openness = np.concatenate([track.openness for track in tracks])[usable]
    usual = max(float(np.quantile(openness, _USUAL_OPENNESS)), _LEAST_OPENNESS)
    return _with_scatter(replace(screen, openness=usual), not_away)


def _with_scatter(screen: Screen, gaze: Floats) -> Screen:
    """Measure the upper looks at the screen alone, since looks just under it mix with the lower.

    If even those lie under the screen's middle, the prior has held it too high.
    """
    x, y = (gaze - (screen.boundary_deg, screen.pitch_deg)).T / screen.side_deg
    near = (np.abs(x) < _HALF_WIDTH_PER_SIDE) & (np.abs(y) < 1.2 * _HALF_HEIGHT_PER_SIDE)
    if not near.any():
        return screen
    middle, upper = np.quantile(y[near], _ONE_SD_APART) * screen.side_deg
    pitch_deg = screen.pitch_deg + float(np.clip(middle, -screen.pitch_sd_deg, 0))
    return replace(screen, pitch_deg=pitch_deg, scatter_deg=float(upper - middle))


def _span_share(track: FaceTrack) -> Floats:
    return np.asarray(track.eye_span / track.view[:, 2:].max(axis=1))


def _sample_places(gaze: Floats, seconds: Floats, told: Ints) -> tuple[Ints, Floats]:
    """Pick frames, and weigh them so that the time spent at a place hardly matters."""
    cells = np.round(np.clip(gaze, -90, 90) / 2).astype(int) + 45
    steps = np.arange(91) * 2.0
    kernel = np.exp(-0.5 * ((steps[:, None] - steps) / _PLACE_DEG) ** 2)
    weights = np.zeros(len(gaze))
    for kind in np.unique(told):  # known moments keep a weight of their own
        among = told == kind
        most, half_s = _CODED_PLACE if kind >= CODED else _UNCODED_PLACE
        dwell = np.zeros((91, 91))
        np.add.at(dwell, tuple(cells[among].T), seconds[among])
        nearby = (kernel @ dwell @ kernel)[tuple(cells[among].T)]
        weights[among] = most * seconds[among] / (nearby + half_s)
    # Gaze far from any possible screen says nothing about it, and would use up the samples.
    weights *= np.where(np.abs(gaze - (0, LAPTOP.pitch_deg)).max(axis=1) < 40, 1, 1e-6)
    total = np.cumsum(weights)
    marks = (np.arange(_MOST_SAMPLES) + 0.5) / _MOST_SAMPLES * total[-1]
    picks, counts = np.unique(np.searchsorted(total, marks), return_counts=True)
    return picks, counts * total[-1] / _MOST_SAMPLES


def _densities(
    gaze: Array,
    sd: Array,
    layout: Layout,
    boundary: Array | float,
    side: Array | float,
    pitch: Array | float,
    fixations: tuple[float, float],
    side_sd: float = 0.0,
    tall: float = 1.0,
    below_share: float = 0.0,
    spots: Floats | Spots = (),
    ahead: float = 0.0,
) -> tuple[Array, Array, Array, Array]:
    """Give the density of gaze for a look at image left, at image right, away, and the centre.

    Looks away scatter around the yaw that is `ahead` of the participant.
    """
    on_stimulus, scatter = _ONE_STIMULUS if layout == "single" else fixations
    x, y, (sd_x, sd_y) = gaze[:, 0] - boundary, gaze[:, 1] - pitch, sd.T
    half_width, half_height = _HALF_WIDTH_PER_SIDE * side, tall * _HALF_HEIGHT_PER_SIDE * side
    edge_sd = np.hypot(sd_x, _HALF_WIDTH_PER_SIDE * side_sd)
    within_x = step(x + half_width, edge_sd) * step(half_width - x, edge_sd)
    within = within_x * (step(y + half_height, sd_y) * step(half_height - y, sd_y))
    anywhere = (1 - on_stimulus) * within / (2 * half_width * half_height)
    spread_x = np.hypot(sd_x, scatter * side)
    height = on_stimulus * _bell(y, np.hypot(sd_y, tall * scatter * side))
    centre = _bell(x, spread_x) * height
    rightward = step(x, sd_x)
    if layout == "single":
        on = 2 * centre + anywhere
        left, right = on * (1 - rightward), on * rightward
    elif len(spots):
        spread_y = np.hypot(sd_y, tall * scatter * side)
        bells = (
            _bell(x - float(u) * side, spread_x) * _bell(y - float(v) * side, spread_y)
            for u, v in spots
        )
        on = 2 * on_stimulus * sum(bells) / len(spots) + anywhere
        left, right = on * (1 - rightward), on * rightward
    else:
        left = _bell(x + side, spread_x) * height + anywhere * (1 - rightward)
        right = _bell(x - side, spread_x) * height + anywhere * rightward
    broad = _bell(gaze[:, 0] - ahead, _AWAY_SD[0]) * _bell(gaze[:, 1] + 10, _AWAY_SD[1])
    below = _bell(x, half_width) * _bell(y + half_height + _BELOW_DEG, _BELOW_DEG)
    away = broad + below_share * below
    return left, right, away * (1.002 - within), centre


# Logistic curves: their tails suit an estimate that is now and then far out.
def step(value: Array, sd: Array | float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(0.9069 * value / sd))


def _bell(value: Array, sd: Array | float) -> Array:
    return np.asarray(0.4534 / sd / np.cosh(np.clip(0.9069 * value / sd, -20, 20)) ** 2)
