"""Datavyu, ELAN and BORIS, where a lab chooses its own scheme."""

import json
import zipfile
from xml.etree import ElementTree

import pytest
from formats.coded import put, read, spans
from pympi.Elan import Eaf

from lookwise.errors import InputError
from lookwise.formats.model import ReadOptions
from lookwise.formats.read import read_codes

BOTH = [("left", 1000, 2000), ("right", 2000, 3500)]
OWN = {"sides": "participant"}
COLUMN = [
    "gaze (MATRIX,true,)-note|NOMINAL,side|NOMINAL",
    "00:00:01:000,00:00:01:999,(a\\, b \\(c\\)\\\nd,left)",
    "00:00:02:000,00:00:03:499,(,right)",
]


def opf(tmp_path, *lines, end="\n"):
    with zipfile.ZipFile(tmp_path / "a.opf", "w") as archive:
        archive.writestr("db", end.join(["#4", *lines, ""]))
    return tmp_path / "a.opf"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_datavyu_offsets_are_inclusive_and_values_can_be_escaped(tmp_path, end):
    assert read(opf(tmp_path, *COLUMN, end=end), **OWN) == BOTH


def test_a_video_dragged_along_datavyus_timeline_keeps_its_own_times(tmp_path):
    with zipfile.ZipFile(opf(tmp_path, *COLUMN), "a") as archive:
        archive.writestr("1", "volume=1.0\r\noffset=1000\r\n")
    assert read(tmp_path / "a.opf", **OWN) == [("left", 0, 1000), ("right", 1000, 2500)]


def test_datavyus_csv_is_the_same_text(tmp_path):
    assert read(put(tmp_path / "a.csv", "#4", *COLUMN), **OWN) == BOTH


def test_sides_are_asked_for_and_never_guessed(tmp_path):
    with pytest.raises(InputError, match="--sides"):
        read(opf(tmp_path, *COLUMN))
    assert read(opf(tmp_path, *COLUMN), sides="image")[0][0] == "right"


def test_two_coders_columns_need_a_choice(tmp_path):
    path = opf(tmp_path, *COLUMN, "rel (NOMINAL,true,)", "00:00:01:000,00:00:01:999,away")
    with pytest.raises(InputError, match=r"several.*gaze\.side.*rel"):
        read(path, **OWN)
    assert read(path, tiers=("rel",)) == [("away", 1000, 2000)]
    assert read(path, tiers=("gaze",), **OWN) == BOTH


def test_implied_looking_fills_the_trials(tmp_path):
    path = opf(
        tmp_path,
        *("trial (MATRIX,true,)-n|NOMINAL", "00:00:00:000,00:00:04:999,(7)"),
        *("off (MATRIX,true,)-kind|NOMINAL", "00:00:01:000,00:00:01:999,(o)"),
    )
    codes = read_codes(path, ReadOptions(names={"o": "away"}, uncoded="on"))
    assert spans(codes.looks) == [("on", 0, 1000), ("away", 1000, 2000), ("on", 2000, 5000)]
    assert codes.trials.to_numpy().tolist() == [["7", 0, 5000]]


EXPORTS = {
    "by frame": [
        "nFrame,time,gaze.ordinal,gaze.onset,gaze.offset,gaze.side,",
        *("1,0,,,,,", "2,1000,1,1000,1999,left,", "3,1500,1,1000,1999,left,"),
        "4,2000,2,2000,3499,right,",
    ],
    "by cell": [
        "id.ordinal,id.onset,id.offset,id.born,gaze.ordinal,gaze.onset,gaze.offset,gaze.side",
        *("1,0,9000,2020-01-01,1,1000,1999,left", ",,,,2,2000,3499,right"),
    ],
    "by script": ["gaze_onset,gaze_offset,gaze_side", "1000,1999,left", "2000,3499,right"],
    "a row for each cell": [
        "file,column,ordinal,onset,offset,side",
        *("a,gaze,1,1000,1999,left", "a,gaze,2,2000,3499,right", "a,talk,1,0,5000,hi"),
    ],
}


@pytest.mark.parametrize("lines", EXPORTS.values(), ids=EXPORTS)
def test_datavyu_exports(tmp_path, lines):
    assert read(put(tmp_path / "a.csv", *lines), **OWN) == BOTH


def eaf(tmp_path, tiers, origin=None):
    document = Eaf()
    document.add_linked_file("file:///a.mp4", mimetype="video/mp4", time_origin=origin)
    for tier, cells in tiers.items():
        document.add_tier(tier)
        for value, onset, offset in cells:
            document.add_annotation(tier, onset, offset, value)
    document.to_file(tmp_path / "a.eaf")
    return tmp_path / "a.eaf"


def test_elan_gaps_are_missing_and_the_media_origin_counts(tmp_path):
    path = eaf(tmp_path, {"gaze": [("Left", 0, 100), ("right", 300, 400)]}, origin=50)
    assert read(path, **OWN) == [("left", 50, 150), ("missing", 150, 350), ("right", 350, 450)]


def test_elan_with_a_tier_for_each_look(tmp_path):
    path = eaf(tmp_path, {"left": [("", 1000, 2000)], "right": [("", 2000, 3500)]})
    assert read(path, **OWN) == BOTH


def test_elan_with_a_tier_for_each_person(tmp_path):
    path = eaf(tmp_path, {"mother": [("toy", 0, 900)], "child": [("mother", 0, 900)]})
    looks = read_codes(path, ReadOptions(tiers=("mother", "child"), names={"*": "keep"})).looks
    assert looks[["person", "target"]].to_numpy().tolist() == [
        ["mother", "toy"],
        ["child", "mother"],
    ]


def test_elan_dependent_tiers_take_their_parents_times(tmp_path):
    document = Eaf()
    document.add_linguistic_type("tag", "Symbolic_Association", timealignable=False)
    document.add_tier("side", "tag", parent="default")
    for look, onset, offset in BOTH:
        document.add_annotation("default", onset, offset, "a look")
        document.add_ref_annotation("side", "default", onset + 1, look)
    document.to_file(tmp_path / "a.eaf")
    assert read(tmp_path / "a.eaf", **OWN) == BOTH


def test_elan_slots_without_a_time_are_reported(tmp_path):
    path = eaf(tmp_path, {"gaze": BOTH})
    tree = ElementTree.parse(path)
    del tree.findall("TIME_ORDER/TIME_SLOT")[-1].attrib["TIME_VALUE"]
    tree.write(path)
    codes = read_codes(path, ReadOptions(**OWN))
    assert spans(codes.looks) == BOTH[:1]
    assert "no time" in codes.warnings[0]


def boris(tmp_path, events, offset=0):
    kinds = {"left": "State", "right": "State", "look": "State", "away": "Point", "cry": "Point"}
    project = {
        "behaviors_conf": {c: {"code": c, "type": f"{kind} event"} for c, kind in kinds.items()},
        "observations": {"one": {"time offset": offset, "events": events}},
    }
    return put(tmp_path / "a.boris", json.dumps(project))


def test_boris_states_alternate_and_the_offset_is_taken_off(tmp_path):
    marks = [(11, "left"), (12, "left"), (12, "right"), (12.5, "cry"), (13.5, "right")]
    path = boris(tmp_path, [[time, "", code, "", "", 0] for time, code in marks], offset=10)
    assert read(path, **OWN) == BOTH


def test_boris_modifiers_can_carry_the_side(tmp_path):
    marks = [(1, "left"), (2, "right"), (2, "left"), (3.5, "")]
    assert (
        read(boris(tmp_path, [[time, "", "look", side, ""] for time, side in marks]), **OWN) == BOTH
    )


def test_a_boris_state_that_never_stops_is_refused(tmp_path):
    with pytest.raises(InputError, match='"left" at 1 s'):
        read(boris(tmp_path, [[1, "", "left", "", ""]]), **OWN)


def test_boris_flat_export(tmp_path):
    rows = ["a,left,START,1", "a,left,STOP,2", "a,right,START,2", "a,right,STOP,3.5"]
    path = put(tmp_path / "a.csv", "Subject,Behavior,Behavior type,Time", *rows)
    assert read(path, **OWN) == BOTH


def test_a_real_boris_project_equals_its_exports(shared):
    folder = shared / "formats/boris"
    options = {"names": {"s": "on"}, "tiers": ("subject1",)}
    project = read(folder / "test.boris", observation="observation #1", **options)
    assert project[0] == ("on", 3300, 7750)
    assert read(folder / "test_export_events_tabular.csv", **options) == project
    aggregated = read(folder / "test_export_aggregated_events_test_full_1.tsv", **options)
    assert aggregated == read(folder / "test.boris", observation="observation #2", **options)


HOLDINGS = {
    "boris/test.boris": "observation #1",
    "boris/test_export_aggregated_events_test_full_1.tsv": "subject2 (s, p)",
    "boris/test_export_events_tabular.csv": "subject1 (s)",
    "datavyu/DatavyuSampleSpreadsheet.opf": "MomSpeech",
    "datavyu/childhands__dyad1.csv": "childhands.hand",
    "datavyu/demo_data_to_csv2.opf": "matrix.nominal",
    "datavyu/simple1.csv": "TestColumn",
    "datavyu/simple3.opf": "hiddenColumn",
    "datavyu/simple4.opf": "blah",
    "elan/no_schema_attribute.eaf": "AU10",
    "elan/test.eaf": "marker",
}


@pytest.mark.parametrize(("name", "part"), HOLDINGS.items())
def test_a_real_file_without_looks_lists_what_it_holds(shared, name, part):
    with pytest.raises(InputError) as refusal:
        read(shared / "formats" / name)
    assert part in str(refusal.value)


def test_a_real_datavyu_export_reads_once_mapped(shared):
    path = shared / "formats/datavyu/childhands__dyad1.csv"
    looks = read(path, tiers=("childhands.look",), names={"1": "on", "0": "away"})
    assert looks[0] == ("on", 177790, 184133)
