import json

import numpy as np
import pandas as pd
import pytest
from formats.coded import looks_of, put, result

from lookwise.analysis.agree import agree
from lookwise.analysis.measure import measure
from lookwise.codes.timeline import Timeline
from lookwise.errors import InputError
from lookwise.formats.model import ReadOptions, no_trials
from lookwise.measures.agreement import compare
from lookwise.measures.statistics import icc_of, pair_sums

LOOKS = looks_of(("left", 3000), ("right", 1000), ("away", 1000))


def compared(a, b):
    return compare([(Timeline.of(looks_of(*a)), Timeline.of(looks_of(*b)))], no_trials())


@pytest.mark.parametrize("seed", range(3))
def test_kappa_equals_scikit_learns_on_every_ms(seed):
    from sklearn.metrics import cohen_kappa_score

    random, labels = np.random.default_rng(seed), ["left", "right", "away", "missing"]
    coded = [
        list(zip(random.choice(labels, 40), random.integers(1, 90, 40), strict=True)) for _ in "ab"
    ]
    a, b = (np.repeat(*zip(*[*looks, ("missing", 4000)], strict=True))[:4000] for looks in coded)
    a, b = a[a != "missing"], b[a != "missing"]
    figures, seen = compared(*coded).figures(100), b != "missing"
    assert figures["kappa"] == pytest.approx(cohen_kappa_score(a, np.where(seen, b, "away")))
    assert figures["kappa_covered"] == pytest.approx(cohen_kappa_score(a[seen], b[seen]))
    assert figures["agreement"] == pytest.approx((a == np.where(seen, b, "away")).mean())
    assert figures["coverage"] == pytest.approx(seen.mean())


def test_icc_equals_pingouins():
    import pingouin

    random = np.random.default_rng(0)
    a = random.normal(5000, 1500, 25)
    b = a + random.normal(600, 700, 25)
    ratings = pd.DataFrame(
        {"trial": [*range(25)] * 2, "by": ["a"] * 25 + ["b"] * 25, "ms": [*a, *b]}
    )
    expected = pingouin.intraclass_corr(ratings, "trial", "by", "ms")["ICC"][1]
    assert icc_of(pair_sums(a[:9], b[:9]) + pair_sums(a[9:], b[9:])) == pytest.approx(expected)


def test_shifts_agree_within_the_tolerance_and_only_once():
    a = [("left", 1000), ("right", 1000), ("left", 1000)]
    b = [("left", 1020), ("right", 10), ("left", 10), ("right", 1260), ("left", 700)]
    comparison = compared(a, b)
    assert list(comparison.shift_lags_ms) == [20, 300]
    assert comparison.figures(100)["shift_agreement"] == 1 / 2
    assert comparison.figures(100)["shift_precision"] == 1 / 4


def test_on_agrees_with_either_side():
    assert compared([("left", 500), ("right", 500)], [("on", 1000)]).figures(0)["agreement"] == 1


def test_a_results_mirroring_and_clock_serve_for_the_other_source(tmp_path):
    ours = result(tmp_path, "a", LOOKS, "yes", offset_ms=500, times=[0, 1500, 3000, 4000])
    coder = put(tmp_path / "a.txt", "500,0,left", "3500,0,right", "4500,0,away", "5499,0,end")
    frames = put(tmp_path / "b.txt", "0, left", "1, left", "2, right", "3, away")
    for pair in ((ours, coder), (coder, ours), (ours, frames)):
        assert agree(*pair).figures["agreement"] == 1
    assert agree(ours, coder, ReadOptions(sides="image")).figures["agreement"] == 1


def test_opposite_sides_are_noticed_and_can_be_set_apart(tmp_path, cli):
    a = result(tmp_path, "a", LOOKS)
    b = put(tmp_path / "b.txt", "0,0,left", "3000,0,right", "4000,0,away", "4999,0,end")
    assert "seem to have opposite sides" in cli("agree", a, b).output
    right = cli("agree", a, b, "--sides-b", "participant")
    assert "opposite" not in right.output
    assert "the participant's" in right.output


def test_folders_are_matched_by_stem_and_recordings_weigh_the_same(tmp_path, cli):
    for name, a, b in [
        ("short", [("left", 100)], [("left", 50), ("away", 50)]),
        ("long", [("left", 9000)], [("left", 9000)]),
        ("bad", [("left", 100)], [("nonsense", 100)]),
    ]:
        result(tmp_path / "a", name, looks_of(*a), times=[0, 50])
        result(tmp_path / "b/visit", name, looks_of(*b))
    result(tmp_path / "a", "alone", LOOKS)
    done = cli("agree", tmp_path / "a", tmp_path / "b", "--json", "--plot", tmp_path / "p.png")
    figures = json.loads(done.stdout)
    assert (done.exit_code, len(figures["failures"])) == (1, 1)
    assert (figures["recordings"], figures["agreement"]) == (2, 0.75)
    assert figures["intervals"]["agreement"] == [0.5, 1]
    assert figures["unmatched"] == {"a": ["alone"], "b": []}
    assert figures["confusion_ms"]["left"] == {"left": 9050, "away": 50, "missing": 0}
    assert figures["icc_looking"] is None
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_people_are_matched_by_name(tmp_path):
    def room(name, mother, child, last):
        looks = [looks_of((child, 1000), person=mother), looks_of((last, 1000), person=child)]
        return result(tmp_path, name, pd.concat(looks))

    a, b = room("a", "mother", "child", "toy"), room("b", "1", "2", "away")
    renamed = ReadOptions(names={"1": "mother", "2": "child"})
    assert agree(a, b, None, renamed).figures["agreement"] == 0.5


def test_trials_from_a_table_give_the_iccs(tmp_path):
    trials = put(tmp_path / "t.csv", "onset_ms,offset_ms", "0,2000", "2000,3500", "3500,5000")
    a = result(tmp_path, "a", LOOKS)
    both = agree(a, a, trials=trials, plot=tmp_path / "p.svg")
    assert list(both.trials["looking_b_ms"]) == [2000, 1500, 500]
    assert both.figures["icc_proportion_right"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("coder2", {"agreement_covered": 0.917, "kappa_covered": 0.865}),
        (
            "icatcher",
            {
                "agreement": 0.832,
                "kappa": 0.734,
                "agreement_covered": 0.848,
                "kappa_covered": 0.746,
            },
        ),
    ],
)
def test_the_reference_figures(shared, cli, other, expected):
    folder = shared / "lookit-codes"
    done = cli("agree", folder / "coder1", folder / other, "--fps", 30, "--json")
    figures = json.loads(done.stdout)
    assert figures["recordings"] == 30
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=0.002)
    assert figures["opposite_sides"] == []


def test_codes_with_times_within_trials_are_placed_by_the_trials(tmp_path):
    header = "Sub Num,Trial Number,Target Side,Inversion,Time,Time Centered,Response"
    rows = [
        f"1,{trial},L,Response,{ms},{ms},{look}"
        for trial, look in ((1, "left"), (2, "right"))
        for ms in range(0, 1000, 100)
    ]
    coder, ours = put(tmp_path / "p.csv", header, *rows), result(tmp_path, "a", LOOKS)
    with pytest.raises(InputError, match="--trials"):
        agree(coder, ours)
    trials = put(tmp_path / "t.csv", "trial,onset_ms,offset_ms", "1,500,1500", "2,3000,4000")
    both = agree(coder, ours, trials=trials)
    assert (both.figures["agreement"], both.recordings["compared_ms"][0]) == (1, 2000)
    assert list(measure(coder, trials=trials).trials["right_ms"]) == [0, 1000]


@pytest.mark.parametrize(("target", "has_sides"), [("left", True), ("television", False)])
def test_sides_are_spoken_of_only_where_there_are_any(tmp_path, cli, target, has_sides):
    looks_of((target, 2000), person="Ada").to_csv(path := tmp_path / "a.looks.csv", index=False)
    said = cli("agree", path, path).output
    assert "agreement" in said and ("participant's" in said) == has_sides
