import numpy as np
import pandas as pd
import pytest

from lookwise.screen.learning.look_statistics import with_look_statistics
from lookwise.screen.time_model import default_time_model
from recipes.screen.fit_time_model import fit, read_recordings


def looks_of(**lengths_ms):
    edges = np.cumsum([0, *lengths_ms.values()])
    return pd.DataFrame(
        {"target": list(lengths_ms), "onset_ms": edges[:-1], "offset_ms": edges[1:]}
    )


def test_look_lengths_and_transitions_are_counted():
    model = with_look_statistics(default_time_model(), [looks_of(left=1000, right=3000, away=500)])
    assert (model.side_ms, model.away_ms, model.side_to_away) == (2000, 500, 0.5)


def test_the_prior_holds_where_codes_are_few():
    default = default_time_model()
    model = with_look_statistics(default, [looks_of(left=1000)], prior_looks=1)
    assert model.away_ms == default.away_ms
    assert model.side_ms == pytest.approx((default.side_ms + 1000) / 2, abs=1)


def test_the_recipe_gives_the_shipped_statistics(shared):
    fitted, shipped = fit(read_recordings(shared / "lookit-codes")), default_time_model()
    for name in ("side_ms", "away_ms", "side_to_away", "covered_limit_ms", "away_limit_ms"):
        assert getattr(fitted, name) == getattr(shipped, name)
