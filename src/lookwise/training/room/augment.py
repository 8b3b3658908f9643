"""More examples from the same labels."""

import numpy as np
from numpy.random import Generator

from lookwise.codes.arrays import Bools, Floats
from lookwise.vision.body_points import (
    HEAD,
    LEFT_ELBOW,
    LEFT_HIP,
    LEFT_SHOULDER,
    head_centroid,
    head_width,
    mirrored,
)

Examples = tuple[Floats, Floats]
"""Keypoints, and true directions."""

_BODY = slice(LEFT_SHOULDER, None)
_NOISE = np.array([0.02] * 5 + [0.08] * 12, np.float32)  # in head widths


def join(*parts: Examples) -> Examples:
    keypoints, truth = map(np.concatenate, zip(*parts, strict=True))
    return keypoints, truth


def balance_quadrants(examples: Examples, random: Generator) -> Examples:
    """Add mirror images from the fuller lower quadrant until the other has as many."""
    keypoints, truth = examples
    quadrants = (np.flatnonzero((truth[:, 1] > 0) & (truth[:, 0] * side > 0)) for side in (1, -1))
    fewer, more = sorted(quadrants, key=len)
    rows = random.choice(more, len(more) - len(fewer), replace=False)
    return join(examples, (mirrored(keypoints[rows]), truth[rows] * (-1, 1)))


def reposed(examples: Examples, random: Generator) -> Examples:
    """Mirror half of the examples, and tilt and stretch all."""
    keypoints, truth = examples
    count = len(keypoints)
    flip = random.random(count) < 0.5
    keypoints = np.where(flip[:, None, None], mirrored(keypoints), keypoints)
    stretch = np.exp(random.normal(0, 0.06, count))
    tilt = np.exp(1j * random.normal(0, 0.18, count))
    points = (keypoints[..., 0] * stretch[:, None] + 1j * keypoints[..., 1]) * tilt[:, None]
    gaze = (truth[:, 0] * stretch * np.where(flip, -1, 1) + 1j * truth[:, 1]) * tilt
    keypoints[..., 0], keypoints[..., 1] = points.real, points.imag
    return keypoints, np.stack([gaze.real, gaze.imag], axis=1)


def shake(keypoints: Floats, random: Generator) -> Floats:
    """Move each point a little, and some people's more than others'."""
    spread = (2 * random.random(len(keypoints)) * head_width(keypoints))[:, None] * _NOISE
    shaken = keypoints.copy()
    shaken[..., :2] += spread[..., None] * random.standard_normal((*spread.shape, 2), np.float32)
    return shaken


def as_other_people(keypoints: Floats, random: Generator) -> Floats:
    """Vary head shape and posture, so that a network cannot tell a site's few people apart."""
    varied, count = shake(keypoints, random), len(keypoints)
    middle = head_centroid(keypoints)[:, None]
    stretch = np.exp(random.normal(0, 0.06, (count, 1, 2)))
    varied[:, HEAD, :2] = middle + (varied[:, HEAD, :2] - middle) * stretch
    shifts = random.normal(0, 0.3, varied[:, _BODY, :2].shape)
    varied[:, _BODY, :2] += shifts * head_width(keypoints)[:, None, None]
    varied[:, LEFT_ELBOW:, 2] *= random.random((count, 1)) < 0.5
    return varied


def as_detected(keypoints: Floats, random: Generator) -> Floats:
    """Make people's labels look like a detector's output, and hide parts of the body.

    Detectors give graded confidences, and place points that a person would call hidden. Absent
    head points must already hold a likely place (`heads.with_hidden_points`).
    """
    count = len(keypoints)
    confidence = keypoints[..., 2].copy()

    def chance(probability: float | Floats, columns: int = 1) -> Bools:
        return np.asarray(random.random((count, columns), np.float32) < probability)

    detector = chance(0.5)
    graded = random.uniform(0.35, 1, (count, 1)) ** 0.5 * random.uniform(0.7, 1, confidence.shape)
    confidence *= np.where(detector, graded, 1)
    head = confidence[:, HEAD]
    # OpenPose keeps the far eye and ear while the nose shows. Top-down tools keep everything.
    eagerness = np.where(chance(0.25), 1, 0.5 * (keypoints[:, :1, 2] > 0))
    guessed = (head == 0) & detector & chance(eagerness, 5)
    head[guessed] = random.uniform(0.1, 0.85, guessed.sum())
    kept = (head > 0) & ~chance(0.03, 5)
    head *= kept | (kept.sum(axis=1, keepdims=True) < 2)
    confidence[:, _BODY] *= ~chance(0.05, 12) & ~chance(0.1)
    confidence[:, LEFT_HIP:] *= ~chance(0.15)
    return np.concatenate([keypoints[..., :2], confidence[..., None]], axis=-1)
