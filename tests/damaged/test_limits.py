"""Input past a stated limit is refused, and so is what would be misread."""

import json
import struct
import zipfile

import numpy as np
import pytest
from formats.coded import looks_of, put, read, result
from lookit.downloads import RESPONSES, sample_entries
from room import bodies

import lookwise
from lookwise import InputError, ReadOptions, UsageError
from lookwise.formats import datavyu, icatcher
from lookwise.formats.poses import read_poses
from lookwise.formats.tables import MOST_COLUMNS, MOST_FRAMES
from lookwise.lookit import download
from lookwise.lookit.design import Design
from lookwise.lookit.plan import plan_response
from lookwise.lookit.responses import read_responses
from lookwise.results import archives
from lookwise.results.edits import Exclusion
from lookwise.results.journal import append_edit, read_journal
from lookwise.results.tables import read_stored_table
from lookwise.room import model_files as room_models
from lookwise.screen import model_files as screen_models
from lookwise.vision.body_points import MOST_PEOPLE

TABLE = "onset_ms,offset_ms,look,note"


def write_zip(path, names, stated_bytes=1):
    """Each member has one byte, whatever the zip's directory says of it."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(name, b"0")
    head, mark, entry = path.read_bytes().rpartition(b"PK\x01\x02")
    path.write_bytes(head + mark + entry[:20] + struct.pack("<I", stated_bytes) + entry[24:])
    return path


ARCHIVES = {
    "a.opf": (read, datavyu.MOST_OPF_BYTES),
    "a.npz": (read, icatcher.MOST_NPZ_BYTES),
    "room.npz": (room_models.load_model, room_models.FORMAT.most_bytes),
    "screen.npz": (
        screen_models.load_model,
        screen_models.FORMAT.most_bytes,
    ),
}


@pytest.mark.parametrize("name", ARCHIVES)
def test_an_archive_is_refused_for_its_size_or_its_members(tmp_path, name):
    use, most_bytes = ARCHIVES[name]
    with pytest.raises(InputError, match="MB when unpacked"):
        use(write_zip(tmp_path / name, ["db"], most_bytes + 1))
    with pytest.raises(InputError, match="over 1,000 files"):
        use(write_zip(tmp_path / name, map(str, range(archives.MOST_MEMBERS + 1))))


def test_a_lookit_zip_is_refused_for_its_size_or_its_members(tmp_path, monkeypatch):
    def refused(cause, *members):
        with pytest.raises(InputError, match=cause):
            lookwise.code_lookit(
                [RESPONSES, write_zip(tmp_path / "a.zip", *members)], tmp_path / "o"
            )

    refused("MB when unpacked", ["a.mp4"], 2**30)
    refused("would unpack to 50 MB", ["a.json"], 50 * 2**20)
    # The true limits would need files of gigabytes.
    monkeypatch.setattr(download, "MOST_DATA_BYTES", 10)
    refused("would unpack", ["a.json"], 11)
    monkeypatch.setattr(download, "MOST_ZIP_BYTES", 10)
    refused("when unpacked", ["a.mp4"], 11)
    monkeypatch.setattr(download, "MOST_MEMBERS", 2)
    refused("over 2 files", ["a", "b", "c"])


def test_a_crowd_is_read_up_to_the_limit(tmp_path):
    def crowd(count):
        return bodies.write_frames(tmp_path / "a.json", [[], [bodies.standing()] * count])

    assert len(read_poses(crowd(MOST_PEOPLE)).keypoints) == MOST_PEOPLE
    with pytest.raises(InputError, match=f"frame 1 has {MOST_PEOPLE + 1} people"):
        read_poses(crowd(MOST_PEOPLE + 1))


def test_time_stamps_are_not_taken_for_the_numbers_of_keypoint_frames(tmp_path):
    person = bodies.standing().ravel().tolist()
    entries = [{"image_id": f"{1_773_477_000 + n}.jpg", "keypoints": person} for n in range(2)]
    batch = lookwise.code_room(bodies.write(tmp_path / "a.json", entries), tmp_path / "o", fps=25)
    assert "over a week" in str(batch.failures[0])


def test_too_many_frames_are_refused_before_a_row_is_made_for_each(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", np.zeros(MOST_FRAMES + 1, np.int8))
    for path in (
        tmp_path / "a.npz",
        put(tmp_path / "a.txt", "0, left, 0.9", f"{MOST_FRAMES}, left, 0.9"),
        put(tmp_path / "a.csv", "frame,time_ms,look", f"{MOST_FRAMES},0,left"),
        put(tmp_path / "b.csv", "frame,timestamp,success,gaze_angle_x", "1,0,1,1", "9e6,1,1,1"),
    ):
        with pytest.raises(InputError, match="over 3,000,000 frames"):
            read(path, fps=30)
    days = put(tmp_path / "c.csv", TABLE, "0,500000000,away,")
    batch = lookwise.convert(days, tmp_path / "c.npz", ReadOptions(fps=30))
    assert "over 3,000,000 frames" in str(batch.failures[0])


def test_too_many_samples_fail_one_recording_and_leave_none_of_it_in_the_tables(tmp_path):
    result(tmp_path / "in", "days", looks_of(("left", 500_000_000)))
    result(tmp_path / "in", "usual", looks_of(("left", 2000)))
    measured = lookwise.measure(tmp_path / "in", tmp_path / "out", exports=["eyetrackingr"])
    assert "over 10,000,000 samples" in str(measured.failures[0])
    assert list(measured.trials["recording"]) == ["usual"]


def test_a_lookit_trial_that_lies_days_into_its_video_is_skipped(tmp_path):
    entry = sample_entries()[0]
    frame = next(name for name in entry["exp_data"] if "ball-drop" in name)
    for event in entry["exp_data"][frame]["eventTimings"]:
        event["streamTime"] = (event.get("streamTime") or 0) + 10**9
    file = download.Member(bodies.write(tmp_path / "a.json", [entry]), 0)
    (response,) = read_responses([file]).by_uuid.values()
    plan = plan_response(response, {}, Design(None))
    assert [span.trial for span, _ in plan.trials] == ["3-ball-float"]
    assert (response.uuid, frame, "its times are over 12 hours into the video") in plan.skipped


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([TABLE, '0,2000,left,"fussy', "2000,4000,right,"], "line 2 runs on to the end"),
        ([TABLE, "0,2000,left,", "\0" * 40], "damaged"),
        (["0, left, 0.9", "1, left, 0.9", "2, left, 0.9"] * 2 + ["\0" * 40], "damaged"),
        (["Tr Num,Target Side,CritOnset,F.33,F0", "1,L,100,1,0"], "lost its minus sign"),
        ([TABLE + "," * MOST_COLUMNS, "0,2000,left,"], "over 20,000 columns"),
        (["#4", "look (NOMINAL,true,)", "999:00:00:000,999:00:01:000,left"], "within a week"),
    ],
)
def test_a_text_file_that_would_be_misread_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(put(tmp_path / "a.csv", *lines), sides="participant", fps=30)


@pytest.mark.parametrize(
    "matrix",
    [[[500, 0, 0], [0, 500, 0], [320, 240, 1]], [[0.8, 0, 0.5], [0, 1.1, 0.5], [0, 0, 1]]],
    ids=["transposed, as MATLAB has it", "in fractions of the picture"],
)
def test_a_lens_in_another_convention_is_refused(tmp_path, matrix):
    lens = bodies.write(tmp_path / "l.json", {"camera_matrix": matrix, "distortion": [0] * 4})
    with pytest.raises(InputError, match="fx, 0, cx"):
        lookwise.code_room(tmp_path / "a.json", tmp_path / "out", lens=lens)


def test_a_merge_takes_no_name_that_windows_forbids(tmp_path):
    with pytest.raises(UsageError, match="--name"):
        lookwise.merge_rooms(tmp_path, tmp_path, name="08:30")


def test_a_damaged_edit_is_reported_and_the_others_stand(tmp_path):
    path = tmp_path / "edits.jsonl"
    append_edit(path, Exclusion(coder="AB", input="sha", reason="asleep"))
    path.write_text(path.read_text().replace('"asleep"', "7") + path.read_text())
    journal = read_journal([path], ["sha"])
    assert [edit.reason for edit in journal.edits] == ["asleep"]
    assert journal.notes == ("Line 1 of edits.jsonl is not whole, and is passed over.",)


def test_frames_that_a_spreadsheet_has_sorted_are_refused(tmp_path):
    rows = (f"{n}, {look}, 0.9" for n, look in enumerate(["left"] * 20 + ["right"] * 20))
    (refined,) = lookwise.refine(
        put(tmp_path / "a.txt", *rows), tmp_path / "o", ReadOptions(fps=10)
    ).results
    path = refined.recording.file("frames.csv")
    read_stored_table(path).sort_values("look").to_csv(path, index=False)
    with pytest.raises(InputError, match="out of order"):
        read_stored_table(path)


def test_a_damaged_run_file_is_named_with_its_field(tmp_path):
    looks = result(tmp_path, "a", looks_of(("left", 2000)))
    run = json.loads((tmp_path / "a.run.json").read_bytes())
    bodies.write(tmp_path / "a.run.json", run | {"sides": {"mirrored": True}})
    with pytest.raises(InputError, match=r"a\.run\.json.*mirrored: input should be 'yes'"):
        read(looks)
