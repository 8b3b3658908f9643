"""Whatever is wrong with a file, it is read soundly or refused with a message."""

import random
import shutil
from contextlib import suppress

import pytest
from damaged import inputs
from damaged.damage import damaged

from lookwise import InputError, UsageError
from lookwise.report import page

# How often each file of a kind is damaged.
ROUNDS = {
    inputs.coding_files: 25,
    inputs.room_files: 12,
    inputs.screen_models: 100,
    inputs.lookit_files: 8,
    inputs.refined_results: 5,
    inputs.room_results: 1,
    inputs.lookit_results: 1,
}


@pytest.mark.parametrize("kind", inputs.KINDS, ids=lambda kind: kind.__name__)
def test_a_damaged_file_is_read_or_refused(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_plots", lambda contents: {})  # they take a second each time
    (folder := tmp_path / "inputs").mkdir()
    out, tried = tmp_path / "out", set()
    for number, (path, use) in enumerate(list(kind(folder))):
        sound, chance = path.read_bytes(), random.Random(number)
        if use not in tried or not kind.__name__.endswith("results"):
            # A sound file must pass, or the damaged ones would never get beyond the reader.
            shutil.rmtree(out, ignore_errors=True)
            use(path, out, None)
            tried.add(use)
        for _ in range(ROUNDS[kind]):
            shutil.rmtree(out, ignore_errors=True)
            path.write_bytes(damaged(sound, chance))
            with suppress(InputError, UsageError):
                use(path, out, chance)
        path.write_bytes(sound)
