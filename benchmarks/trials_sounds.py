"""Finding spoken stimuli in noisy recordings. All of it is synthetic, and needs espeak-ng.

python -m benchmarks.trials_sounds FOLDER [--minutes 60] [--seed 5]

Seeds 0 to 4 set the thresholds.
"""

import argparse
import subprocess
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal

from lookwise.media.sound import read_sound
from lookwise.onsets.sounds import find_sounds, load_sounds

RATE = 16_000
UNLISTED = "(unlisted)"
COLUMNS = ["played", "found", "false", "unlisted", "unlisted taken"]
FRAME_MS = 1000 / 30
NOUNS = (
    "ball doll book dog duck cat car cup shoe sock baby bottle apple banana cookie spoon bird "
    "truck juice milk kitty puppy hat fish bear chair door key nose hand foot train horse frog "
    "cow bunny monkey flower table diaper blanket water cracker carrot tiger zebra pig sheep "
    "boat plane brush phone clock moon star tree house bed bath block"
)
SMALL_TALK = (
    "Oh, what is that over there?",
    "Sit still for a moment, sweetheart.",
    "Do you want your {}?",
    "I think we left the {} in the kitchen.",
    "Is it still recording?",
    "Yes, we can hear you fine.",
)
TALKERS = ("en-gb+m3", "en-us+m1", "en-gb+f4", "en-gb-scotland+f2")
# Direct over reverberant sound in dB, the reverberation time in s, what is added, and the codec.
ROOMS = (
    (3, 0.3, "talking", "libopus"),
    (0, 0.5, "noise", "aac"),
    (-3, 0.6, "both", "libopus"),
    (0, 0.4, "talking", "aac"),
    (3, 0.6, "noise", "libopus"),
    (-3, 0.4, "both", "aac"),
)


def speak(text: str, voice: str, path: Path) -> np.ndarray:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["espeak-ng", "-v", voice, "-s", "140", "-w", path, text], check=True)
    return read_sound(path, RATE)


def make_stimuli(folder: Path, rng: Generator) -> tuple[dict, list]:
    """Give 50 sounds to find, half of them with the same opening, and 10 like them to ignore."""
    voice, sounds = str(rng.choice(["en-us+f3", "en-us+f2", "en-gb+f1"])), {}
    for number, noun in enumerate(rng.permutation(NOUNS.split())):
        text = f"Look at the {noun}!" if number % 2 else f"{noun}!"
        place = folder / ("sounds" if number < 50 else "others")
        sounds[noun] = speak(text, voice, place / f"{noun}.wav")
    pairs = list(sounds.items())
    return dict(pairs[:50]), [samples for _, samples in pairs[50:]]


def through_a_room(
    sound: np.ndarray, direct_db: float, decay_s: float, rng: Generator
) -> np.ndarray:
    """Play through a small, overdriven speaker, with reverberation and one distinct echo."""
    band = signal.butter(2, (400, 6000), "bandpass", fs=RATE, output="sos")
    sound = np.tanh(2 * signal.sosfilt(band, sound))
    time_s = np.arange(int(decay_s * RATE)) / RATE
    response = rng.normal(size=len(time_s)) * 10 ** (-3 * time_s / decay_s) * (time_s > 0.003)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0], response[int(rng.uniform(0.04, 0.2) * RATE)] = 1, 0.5
    return signal.oaconvolve(sound, response)[: len(sound)]


def level(sound: np.ndarray) -> float:
    """Give the root mean square while it sounds."""
    power = (sound[: len(sound) // 800 * 800].reshape(-1, 800) ** 2).mean(axis=1)
    return float(np.sqrt(power[power > power.max() / 300].mean()))


def mix(
    stimuli: dict, others: list, talk: list, room: tuple, seconds: int, rng: Generator
) -> tuple[np.ndarray, list]:
    """Give a recording with a sound about every 5 s, at 0 dB, and the true onsets."""
    played, truth, at = np.zeros(seconds * RATE), [], RATE
    while at < len(played) - 4 * RATE:
        if rng.random() < 0.1:
            name, sound = UNLISTED, others[rng.integers(len(others))]
        else:
            sound = stimuli[name := str(rng.choice(list(stimuli)))]
        truth.append((name, at * 1000 / RATE))
        played[at : at + len(sound)] = sound
        at += int(rng.uniform(3, 7) * RATE)
    played = through_a_room(played, *room[:2], rng)
    speech = np.concatenate([talk[n] for n in rng.integers(len(talk), size=seconds)])[: len(played)]
    speech = through_a_room(speech, 6, room[1], rng)
    noise = signal.lfilter([1], [1, -0.7], rng.normal(size=len(played)))
    share = {"talking": 0.97, "both": 0.5, "noise": 0.0}[room[2]]
    added = share**0.5 * speech / level(speech) + (1 - share) ** 0.5 * noise / level(noise)
    return 0.06 * (played / level(played) + added), truth


def save(samples: np.ndarray, codec: str, path: Path) -> None:
    """Write a video of one frame, with the sound at 48 kHz and 32 kbit/s."""
    options = {"aac_coder": "fast"} if codec == "aac" else {"compression_level": "3"}
    with av.open(str(path), "w") as container:
        video = container.add_stream("libx264" if codec == "aac" else "libvpx", rate=30)
        video.width = video.height = 32
        sound = container.add_stream(codec, 48_000, options, layout="mono", bit_rate=32_000)
        blank = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), format="rgb24")
        container.mux([*video.encode(blank), *video.encode()])
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate, frame.pts, frame.time_base = RATE, 0, Fraction(1, RATE)
        container.mux([*sound.encode(frame), *sound.encode()])


def make(folder: Path, minutes: float, seed: int) -> pd.DataFrame:
    if not (folder / "truth.csv").exists():
        rng, rows = np.random.default_rng(seed), []
        stimuli, others = make_stimuli(folder, rng)
        lines = [
            SMALL_TALK[n % len(SMALL_TALK)].format(rng.choice(NOUNS.split())) for n in range(48)
        ]
        talk = [
            speak(line, str(rng.choice(TALKERS)), folder / "talk" / f"{number}.wav")
            for number, line in enumerate(lines)
        ]
        for number, room in enumerate(ROOMS):
            samples, truth = mix(stimuli, others, talk, room, int(minutes * 10), rng)
            name = f"room{number}.{'mp4' if room[3] == 'aac' else 'webm'}"
            save(samples, room[3], folder / name)
            rows += [(name, *row) for row in truth]
        table = pd.DataFrame(rows, columns=["recording", "stimulus", "onset_ms"])
        table.to_csv(folder / "truth.csv", index=False)
    return pd.read_csv(folder / "truth.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=5)
    given = parser.parse_args()
    truth, began, rows = make(given.folder, given.minutes, given.seed), time.process_time(), {}
    sounds, _ = load_sounds(given.folder / "sounds")
    for name, own in truth.groupby("recording"):
        found = find_sounds(given.folder / name, sounds).presentations
        unlisted = own["stimulus"] == UNLISTED
        counts = Counter(played=(~unlisted).sum(), unlisted=unlisted.sum())
        for one in found:
            apart_ms = (own["onset_ms"] - one.onset_ms).abs()
            if (apart_ms[own["stimulus"] == one.stimulus] <= FRAME_MS).any():
                counts["found"] += 1
            else:
                counts["unlisted taken" if (apart_ms[unlisted] < 1000).any() else "false"] += 1
        rows[name] = [counts[column] for column in COLUMNS]
    table = pd.DataFrame(rows, COLUMNS).T
    table.loc["all"] = table.sum()
    print(table)
    print(f"{time.process_time() - began:.1f} s of one core for {given.minutes:g} minutes")


if __name__ == "__main__":
    main()
