"""How young each face looks.

Youth is the log odds that a face is a child's under ten and not an adult's, as fitted on real
faces. It only serves to tell the child from the others in a picture, and is no estimate of age.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lookwise.codes.arrays import Array, Floats, blocks_of
from lookwise.vision.faces.appearance import run_two_layers

MATURITY_MODEL = Path(__file__).with_name("models") / "maturity.npz"
ADULT_YOUTH = -4.0
"""That of FairFace's median adult. Its median child has 4 at 3 to 9 years, and 9 under 3."""
OTHER_PERSON = 6.0
"""A difference in youth that lasting views of one face hardly show."""
_YOUTH_RANGE = (-8, 10)  # beyond these, a difference no longer tells who is the younger


def youth_of(faces: Mapping[str, Array]) -> Floats:
    """Give each face's youth. Observations of 0.2.0 and before allow only a rougher one."""
    if "youth" in faces:
        return np.asarray(faces["youth"].clip(*_YOUTH_RANGE), float)
    youth = np.empty(len(faces["shape"]))
    for block in blocks_of(len(youth)):
        shapes = faces["shape"][block]
        youth[block] = run_two_layers(shapes.reshape(len(shapes), -1), MATURITY_MODEL)[:, 0]
    return np.clip(youth, *_YOUTH_RANGE)


def too_grown_for(youth: float, age_years: float) -> bool:
    """Whether under about one in a hundred children of this age look so grown."""
    return age_years < 10 and bool(youth < np.interp(age_years, (2, 9), (1, -3)))
