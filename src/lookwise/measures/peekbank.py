"""Peekbank's tables, with the columns of its schema of August 2024 (`peekbank-schema.json`)."""

import numpy as np
import pandas as pd

from lookwise.codes.names import picture_key

RATE_HZ = 40.0
COLUMNS = {
    "datasets": "dataset_id lab_dataset_id dataset_name shortcite cite dataset_aux_data",
    "subjects": "subject_id sex native_language lab_subject_id subject_aux_data",
    "administrations": "administration_id dataset_id age lab_age lab_age_units subject_id "
    "monitor_size_x monitor_size_y sample_rate tracker coding_method administration_aux_data",
    "stimuli": "stimulus_id dataset_id stimulus_novelty original_stimulus_label "
    "english_stimulus_label stimulus_image_path lab_stimulus_id image_description "
    "image_description_source stimulus_aux_data",
    "trial_types": "trial_type_id aoi_region_set_id dataset_id distractor_id target_id full_phrase "
    "full_phrase_language point_of_disambiguation target_side condition lab_trial_id "
    "vanilla_trial trial_type_aux_data",
    "trials": "trial_id trial_order trial_type_id excluded exclusion_reason trial_aux_data",
}
_AREAS = {"target": "target", "distractor": "distractor", "center": "other"}
_SEXES = {"f": "female", "female": "female", "m": "male", "male": "male"}
_SEXES |= {"o": "other", "other": "other"}
_AGES = {"age_rounded_days": "days", "age_days": "days", "age_months": "months"}
_AGES |= {"age_years": "years"}
_MONTHS = {"days": 12 / 365.25, "months": 1.0, "years": 12.0}
_OF_THE_TYPE = ["full_phrase", "full_phrase_language", "target_side", "condition", "vanilla_trial"]


def with_ids(trials: pd.DataFrame) -> pd.DataFrame:
    """Number a study's trials and visits. `trials` has `recording` and `child`."""
    visits = trials.reindex(columns=["child", "visit"])
    by_visit = visits.groupby(["child", "visit"], sort=False, dropna=False)
    return trials.assign(
        administration_id=by_visit.ngroup(),
        trial_id=np.arange(len(trials)),
        trial_order=by_visit.cumcount(),
    )


def timepoints(samples: pd.DataFrame, trials: pd.DataFrame, first_id: int) -> pd.DataFrame:
    """Give `aoi_timepoints` for one recording's trials, from `with_ids`.

    As in Peekbank's own imports, `center` is `other`, and a look off the screen is `missing`.
    """
    rows = samples.merge(trials[["trial", "administration_id", "trial_id"]], on="trial")
    return pd.DataFrame(
        {
            "aoi_timepoint_id": first_id + np.arange(len(rows)),
            "administration_id": rows["administration_id"],
            "trial_id": rows["trial_id"],
            "t_norm": rows["time_ms"].round().astype(int),
            "aoi": rows["role"].map(_AREAS).fillna("missing"),
        }
    )


def describing_tables(trials: pd.DataFrame, dataset: str) -> dict[str, pd.DataFrame]:
    """Give the other tables, for the trials of `with_ids`. What is not known stays empty."""

    def text(*names: str) -> "pd.Series[str]":
        name = next((name for name in names if name in trials), names[0])
        return trials.reindex(columns=[name])[name].astype(object).fillna("").astype(str)

    # Peekbank needs both stimuli of every trial.
    pictures = pd.concat([text("target_image", "target"), text("distractor_image", "distractor")])
    ids, names = pd.factorize(pictures.replace("", "unknown").map(picture_key))
    rows = pd.DataFrame({name: text(name) for name in _OF_THE_TYPE}).assign(
        target_id=ids[: len(trials)],
        distractor_id=ids[len(trials) :],
        point_of_disambiguation=pd.to_numeric(text("word_onset_ms")).round().astype("Int64"),
    )
    rows = rows.assign(
        trial_type_id=rows.groupby(list(rows.columns), sort=False, dropna=False).ngroup(),
        dataset_id=0,
        subject_id=pd.factorize(trials["child"])[0],
        lab_subject_id=trials["child"],
        sex=text("sex", "gender").str.lower().map(_SEXES).fillna("unspecified"),
        native_language=text("native_language"),
        excluded=False,
    )
    rows = rows.join(trials[["administration_id", "trial_id", "trial_order", "coding_method"]])
    if age := next((name for name in _AGES if name in trials), None):
        rows["lab_age"] = pd.to_numeric(text(age).str.replace(",", "."), errors="coerce")
        rows["lab_age_units"] = _AGES[age]
        rows["age"] = (rows["lab_age"] * _MONTHS[_AGES[age]]).round(2)
    labels = dict.fromkeys(("original_stimulus_label", "lab_stimulus_id"), names)
    sources = {
        "datasets": pd.DataFrame({"dataset_id": [0], "dataset_name": dataset}),
        "stimuli": pd.DataFrame({"stimulus_id": range(len(names)), "dataset_id": 0, **labels}),
    }
    tables = {}
    for name, titles in COLUMNS.items():
        key, *_ = columns = titles.split()
        tables[name] = sources.get(name, rows).drop_duplicates(key).reindex(columns=columns)
    return tables
