"""Tables of codes and of trials, as people save them."""

import pytest
from formats.coded import put, read

from lookwise.errors import InputError
from lookwise.formats.trials import read_trials

CODES = ["onset_ms,offset_ms,look", "0,1500.5,left", "1500.5,4000,away"]
LOOKS = [
    "person,target,onset_ms,offset_ms",
    "participant,left,0,1500.5",
    "participant,away,1500.5,4000",
]
TRIALS = ["trial,onset_ms,offset_ms,target_side", "a,0,1500.5,left", "b,1500.5,4000,right"]
EXPECTED = [("left", 0, 1500.5), ("away", 1500.5, 4000)]

SAVED = {
    "as it is": lambda rows: rows,
    "Windows": lambda rows: ["\ufeff" + rows[0] + "\r", *(row + "\r" for row in rows[1:])],
    "semicolons and decimal commas": lambda rows: [
        r.replace(",", ";").replace(".", ",") for r in rows
    ],
    "tabs": lambda rows: [row.replace(",", "\t") for row in rows],
    "a title": lambda rows: ["Study 3, visit 1", "", *rows],
    "empty rows and columns": lambda rows: [f",{row},," for row in [rows[0], ",,", *rows[1:], ""]],
    "spaces": lambda rows: [row.replace(",", " , ") for row in rows],
    "quotes": lambda rows: ['"' + row.replace(",", '","') + '"' for row in rows],
    "other names": lambda rows: [rows[0].title().replace("_Ms", " (ms)"), *rows[1:]],
    "capitals": lambda rows: [r.replace("left", "LEFT").replace("part", "Part") for r in rows],
    "thousands commas": lambda rows: [row.replace("1500.5", '"1,500.5"') for row in rows],
    "thousands spaces": lambda rows: [row.replace("4000", "4\u00a0000") for row in rows],
    "a row of totals": lambda rows: [*rows, "Total,1500.5,5500.5"],
    "a repeated header": lambda rows: [*rows[:2], rows[0], *rows[2:]],
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_saved_forms_read_as_the_clean_one(tmp_path, save):
    assert read(put(tmp_path / "a.csv", *save(CODES)), sides="participant") == EXPECTED
    assert read(put(tmp_path / "a.looks.csv", *save(LOOKS))) == EXPECTED
    trials = read_trials(put(tmp_path / "trials.csv", *save(TRIALS)))
    assert trials.to_numpy().tolist() == [["a", 0, 1500.5, "left"], ["b", 1500.5, 4000, "right"]]


@pytest.mark.parametrize(
    "lines",
    [
        ["onset,offset,look", *CODES[1:]],
        ["onset_s,duration_s,look", "0,1.5005,left", "1.5005,2.4995,away"],
        ["start,end,look", "0:00,00:00:01.5005,left", "0:01.5005,00:00:04:000,away"],
        [CODES[0], CODES[2], CODES[1]],
    ],
)
def test_other_ways_to_give_times(tmp_path, lines):
    assert read(put(tmp_path / "a.csv", *lines), sides="participant") == EXPECTED


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["onset,offset,look", "0,1.5,left", "1.5,12,away"], "onset_s"),
        ([CODES[0], '0,"1,500",left'], "line 2.*thousands"),
        (["onset_ms;offset_ms;look", "0;1.500;left"], "line 2.*thousands"),
        ([CODES[0], "0,soon,left"], 'line 2: "soon" in offset_ms'),
        ([CODES[0], "0,,left"], "line 2"),
        ([CODES[0], "900,100,left"], "before it begins"),
        ([CODES[0], "0,2000,left", "1000,3000,right"], "overlap at 1000"),
        ([CODES[0], "0,2000,lfet"], "not looks: lfet.*--map"),
        ([CODES[0], "0,1,500,left"], "more cells"),
        ([CODES[0], "0,1e15,left"], "over a week"),
        ([CODES[0]], "no rows"),
        (["name,age", "a,3"], "holds: name, age"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read(put(tmp_path / "a.csv", *lines), sides="participant")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["onset,offset", "0,20"], "onset_s"),
        (["trial,onset_ms,offset_ms", "1,0,900", "1,900,2000"], "line 3.*twice"),
        (["onset_ms,offset_ms,target_side", "0,900,top"], "not left or right"),
        (["onset_ms,offset_ms,word_onset_ms", "5000,9000,6000"], "from the trial's onset"),
        (["trial,length", "1,900"], "needs the columns onset_ms"),
    ],
)
def test_trials_that_could_be_misread_are_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        read_trials(put(tmp_path / "trials.csv", *lines))


@pytest.mark.parametrize("ending", ["txt", "csv", "npz", "opf", "eaf", "boris", "vcx", "xlsx"])
@pytest.mark.parametrize("content", [b"", b"\xff\xfe\x00\x01" * 50, b"[1]", b"<a/>"])
def test_rubbish_gives_an_error_that_names_the_file(tmp_path, ending, content):
    (tmp_path / f"bad.{ending}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.{ending}"):
        read(tmp_path / f"bad.{ending}", fps=30)
