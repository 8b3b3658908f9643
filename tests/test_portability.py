"""What differs on Windows, as far as it can be staged elsewhere, and what commands load."""

import os
import subprocess
import sys

import pytest
from formats.coded import looks_of, result

from lookwise.results.result import Result
from lookwise.review import worker


def python(*words, **environment):
    command = [sys.executable, "-c", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_a_name_that_the_outputs_encoding_lacks_is_printed_escaped(tmp_path):
    looks = result(tmp_path, "a", looks_of(("電視", 2000), person="Ada"))
    run = python(
        "from lookwise.cli import app; app()", "agree", looks, looks, PYTHONIOENCODING="cp1252"
    )
    assert run.returncode == 0, run.stderr
    assert "\\u96fb" in run.stdout


def test_review_writes_again_when_a_table_was_open_for_a_moment(tmp_path, capfd, monkeypatch):
    refusals = [PermissionError("in use")]

    def update(result):
        if refusals:
            raise refusals.pop()
        result.run_file.touch()

    monkeypatch.setattr(worker, "update", update)
    worker._attempt(Result(tmp_path, "a"))
    assert (tmp_path / "a.run.json").exists() and "in use" not in capfd.readouterr().out


@pytest.mark.parametrize("module", ["room.run", "screen.run", "review.server"])
def test_scipy_and_matplotlib_wait_until_they_are_needed(module):
    loaded = python(f"import sys, lookwise.{module}; print(*sys.modules)").stdout.split()
    assert f"lookwise.{module}" in loaded
    assert not {"scipy", "matplotlib"} & set(loaded)
