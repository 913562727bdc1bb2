"""The long feature table as one array of settings x slices x compounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from compound_drift.base.messages import StudyError
from compound_drift.study.feature_table import SETTING

SPANS = ("diachronic", "last")


@dataclass(frozen=True, eq=False)
class Trajectories:
    """`values` is NaN where the table has no row. `slices` are the first years that any of the `settings` has."""

    settings: pd.DataFrame
    slices: np.ndarray
    compounds: tuple[str, ...]
    values: np.ndarray

    @classmethod
    def of(cls, features: pd.DataFrame, compounds: Sequence[str]) -> "Trajectories":
        """The values of these compounds, in this order, for each setting of the table, sorted by its columns."""
        settings, setting_of = number_settings(features)
        slice_of, slices = pd.factorize(features["slice"], sort=True)
        codes, names = pd.factorize(features["compound"])
        if (codes < 0).any() or (slice_of < 0).any():
            raise StudyError("The feature table has a row with no compound or no slice.")
        compound_of = pd.Index(compounds).get_indexer(list(names))[codes]
        numbers = features["value"].to_numpy(np.float64, na_value=np.nan)
        rows = np.flatnonzero((compound_of >= 0) & ~np.isnan(numbers))
        values = np.full((len(settings), len(slices), len(compounds)), np.nan)
        cells = np.ravel_multi_index((setting_of[rows], slice_of[rows], compound_of[rows]), values.shape)
        values.ravel()[cells] = numbers[rows]
        if np.count_nonzero(~np.isnan(values)) < len(rows):
            raise _faulty(features, rows[pd.Index(cells).duplicated()][0], "more than one value")
        if np.isinf(values).any():
            raise _faulty(features, rows[np.isinf(numbers[rows])][0], "an infinite value")
        return cls(settings, np.asarray(slices, np.int64), tuple(compounds), values)

    def mean(self) -> np.ndarray:
        """Settings x compounds: the mean over the slices that have a value."""
        least, most = (extreme.reduce(self.values, axis=1, initial=np.nan) for extreme in (np.fmin, np.fmax))
        known = ~np.isnan(self.values)
        # Clipped, so that constant trajectories tie however many values they have.
        return np.clip(self.values.sum(1, where=known) / np.maximum(known.sum(1), 1), least, most)

    def last(self, last_slices: Mapping[str, int]) -> np.ndarray:
        """Settings x compounds: the values in the slice that `last_slices` gives for each granularity."""
        wanted = self.settings["granularity"].map(dict(last_slices)).to_numpy()
        settings, slices = np.nonzero(wanted[:, None] == self.slices)
        values = np.full((len(self.settings), len(self.compounds)), np.nan)
        values[settings] = self.values[settings, slices]
        return values


def latest_slices(features: pd.DataFrame, given: Mapping[str, int] | None = None) -> dict[str, int]:
    """The last slice of each granularity: the given one, or else the table's latest."""
    latest = features.groupby("granularity", observed=True)["slice"].max()
    return {str(granularity): int(first) for granularity, first in latest.items()} | dict(given or {})


def number_settings(features: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The table's settings, sorted, in plain strings, and the position among them of each of its rows."""
    key = np.zeros(len(features), np.int64)
    for column in SETTING:
        codes, names = pd.factorize(features[column])
        key = key * (len(names) + 1) + codes + 1
    codes, keys = pd.factorize(key)
    example = np.empty(len(keys), np.int64)
    example[codes] = np.arange(len(codes))
    # An empty `param` comes back from a CSV file as a missing one.
    found = features.iloc[example][SETTING].astype(object).fillna("").astype(str)
    settings = found.drop_duplicates().sort_values(SETTING, ignore_index=True)
    return settings, pd.MultiIndex.from_frame(settings).get_indexer(pd.MultiIndex.from_frame(found))[codes]


def _faulty(features: pd.DataFrame, position: int, fault: str) -> StudyError:
    row = features.iloc[position]
    setting = " ".join(str(row[column]) for column in SETTING).strip()
    return StudyError(f'The feature table has {fault} for "{row["compound"]}" in slice {row["slice"]} of {setting}.')
