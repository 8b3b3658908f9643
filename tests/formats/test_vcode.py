import pytest
from formats.coded import put, read

from lookwise.errors import InputError
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes

PREAMBLE = [
    "Offset: 0, Movie: m, DataFile: (null)",
    "Tracks: left, right, away",
    "Time,Duration,TrackName,comment",
    "",
]
L, R, END = "0,0,left,(null)", "400,0,right,(null)", "999,0,end,(null)"
PLAIN = [("left", 0, 400), ("right", 400, 1000)]

RULES = {
    "a mark holds until the next": ([L, R, END], PLAIN),
    "rows are in any order": ([END, R, L], PLAIN),
    "a comment is the rest of the line": ([L, '400,0,right,she said "no, no', END], PLAIN),
    "x cancels a row": ([L, "200,0,away,x", R, END], PLAIN),
    "delete cancels a row": ([L, "200,0,away, Delete", R, END], PLAIN),
    "end does not stop a look": ([L, "199,0,end,(null)", R, END], PLAIN),
    "other tracks change nothing": (
        [L, R, END, "5,900,fuss,(null)", "9,50,looking,(null)", "7,0,over_shoulder,(null)"],
        PLAIN,
    ),
    "coding starts at the first gaze mark": (["0,0,trial,(null)", R, END], [("right", 400, 1000)]),
    "coding runs to a gaze mark after the last end": (
        [L, "299,0,end,(null)", R],
        [("left", 0, 400)],
    ),
    "outofframe masks gaze, and marks inside it count afterwards": (
        [L, "300,200,outofframe,(null)", R, END],
        [("left", 0, 300), ("missing", 300, 500), ("right", 500, 1000)],
    ),
    "outofframe can be misspelt": (
        [L, "300,200,outoframe,(null)", END],
        [("left", 0, 300), ("missing", 300, 500), ("left", 500, 1000)],
    ),
    "outofframe of no length masks nothing": ([L, "9,0,outofframe,(null)", R, END], PLAIN),
}


@pytest.mark.parametrize(("rows", "expected"), RULES.values(), ids=RULES)
def test_reading_rule(tmp_path, rows, expected):
    assert read(put(tmp_path / "a.txt", *PREAMBLE, *rows), sides="participant") == expected


@pytest.mark.parametrize("above", [[], ["Tracks: ight, (null), over_shoulder", ""], PREAMBLE[2:]])
def test_rows_are_known_by_shape_whatever_stands_above(tmp_path, above):
    assert read(put(tmp_path / "a.txt", L, *above, R, END), sides="participant") == PLAIN


def test_sides_are_the_images_and_follow_mirroring(tmp_path):
    path = put(tmp_path / "a.txt", L, R, END)
    assert read(path) == [("right", 0, 400), ("left", 400, 1000)]
    assert read(path, mirrored=True) == PLAIN


def test_an_end_mark_is_the_last_moment_of_its_trial(tmp_path):
    trials = read_codes(put(tmp_path / "a.txt", L, R, "499,0,end,(null)", END)).trials
    assert trials.to_numpy().tolist() == [["1", 0, 500], ["2", 500, 1000]]


def test_trial_marks_are_starts_and_an_open_last_trial_is_left_out(tmp_path):
    marks = ["0,0,trial,(null)", "100,0,trail,(null)", "300,0,trial,(null)"]
    codes = read_codes(put(tmp_path / "a.txt", L, R, *marks))
    assert codes.trials.to_numpy().tolist() == [["1", 0, 100], ["2", 100, 300]]
    assert "last trial" in codes.warnings[0]


def test_preflook_has_three_fields_and_is_coded_where_active(tmp_path):
    tracks = "Tracks: left, right, away, codingactive, outofframe"
    rows = ["0,0,left", "400,0,noface", "600,0,away", "0,900,codingactive"]
    path = put(tmp_path / "a.txt", tracks, *PREAMBLE[2:], *rows)
    assert read_codes(path).format == "preflook"
    assert read(path) == [("right", 0, 400), ("missing", 400, 600), ("away", 600, 900)]


def test_a_labs_own_tracks_must_be_mapped(tmp_path):
    path = put(tmp_path / "a.txt", "0,0,L,(null)", "400,0,R,(null)", "1000,0,away,(null)")
    with pytest.raises(InputError, match="tracks are: L, R, away"):
        read(path)
    assert read(path, names={"L": "left", "R": "right"}, sides="participant") == PLAIN


def test_a_broken_row_is_refused_by_its_line(tmp_path):
    with pytest.raises(InputError, match="line 6"):
        read(put(tmp_path / "a.txt", *PREAMBLE, L, "4o0,0,right,(null)", END))


def test_all_sixty_real_files_read(shared):
    files = sorted(shared.glob("lookit-codes/coder?/*.txt"))
    assert len(files) == 60
    for path in files:
        codes = read_codes(path, ReadOptions())
        assert {"left", "right"} <= set(codes.looks["target"])
        assert (codes.looks["onset_ms"][1:].to_numpy() == codes.looks["offset_ms"][:-1]).all()
        assert len(codes.trials)
        assert not codes.warnings
