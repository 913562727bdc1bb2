import numpy as np
import pytest
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.svm import SVC
from sotu_features import demo_classes, sotu_features

from compound_drift.study.evaluation.crossval import mean_accuracy
from compound_drift.study.evaluation.folds import class_labels, stratified_folds
from compound_drift.study.evaluation.smo import LOW, NO_PREDICTION, _decay, impute
from compound_drift.study.evaluation.svm import held_out
from compound_drift.study.evaluation.trajectories import Trajectories

LABELS = np.random.default_rng(0).permutation(np.arange(120) % 2).astype(np.int8)
FOLDS = stratified_folds(LABELS, 5, 2, 0)


def by_plain_sklearn(values, labels, folds):
    predictions = np.full(folds.shape, NO_PREDICTION)
    for repeat, fold_of in enumerate(folds):
        for tested in fold_of == np.unique(fold_of)[:, None]:
            kept = ~np.isnan(values[:, ~tested]).all(1)
            if kept.any():
                with config_context(skip_parameter_validation=True):
                    items = SimpleImputer().fit(values[kept].T[~tested]).transform(values[kept].T)
                    predictions[repeat, tested] = SVC().fit(items[~tested], labels[~tested]).predict(items[tested])
    return predictions


def test_real_features_get_svcs_predictions():
    compounds, labels = class_labels(demo_classes(), "compound")
    trajectories = Trajectories.of(sotu_features(compounds), compounds)
    folds = stratified_folds(labels, 5, 1, 0)
    assert len(trajectories.values) == 20
    for values in (trajectories.values, trajectories.last({"fine": 2000, "coarse": 1980})[:, None]):
        expected = np.array([by_plain_sklearn(own, labels, folds) for own in values])
        assert np.count_nonzero(held_out(values, labels, folds) != expected) <= 1
        assert mean_accuracy(expected, labels, folds).max() > 0.55


def awkward(kind, slices):
    random = np.random.default_rng(0)
    shape = (slices, len(LABELS))
    plain = random.normal(0.5, 0.1, shape) + 0.05 * LABELS
    return {
        "constant": np.full(shape, 0.7),
        "zero": np.zeros(shape),
        "constant in each slice": np.repeat(plain[:, :1], len(LABELS), 1),
        "constant but for one": np.where(np.arange(len(LABELS)) == 5, plain, 0.7),
        "constant with gaps": np.where(random.random(shape) < 0.3, np.nan, 0.75),
        "mostly missing": np.where(random.random(shape) < 0.95, np.nan, plain),
        "three values": np.where(np.arange(len(LABELS)) < 3, plain, np.nan),
        "all missing": np.full(shape, np.nan),
        "frequencies": random.poisson(0.3 + 0.3 * LABELS, shape) * 1e-7,
        "an outlier": np.where(np.arange(len(LABELS)) == 5, 1e-3, plain * 1e-7),
        "ties": (plain * 4).round() / 10,
    }[kind]


@pytest.mark.parametrize("slices", [1, 7])
@pytest.mark.parametrize(
    "kind",
    [
        "constant",
        "zero",
        "constant in each slice",
        "constant but for one",
        "constant with gaps",
        "mostly missing",
        "three values",
        "all missing",
        "frequencies",
        "an outlier",
        "ties",
    ],
)
def test_awkward_features_get_svcs_predictions(kind, slices):
    values = awkward(kind, slices)
    expected = by_plain_sklearn(values, LABELS, FOLDS)
    for solver in ("compiled", "sklearn"):
        np.testing.assert_array_equal(held_out(values[None], LABELS, FOLDS, solver)[0], expected)


def test_unequal_classes_get_svcs_predictions():
    labels = (np.arange(47) % 3 == 0).astype(np.int8)
    values = np.random.default_rng(0).normal(size=(4, 47)) + labels
    folds = stratified_folds(labels, 4, 2, 0)
    np.testing.assert_array_equal(held_out(values[None], labels, folds)[0], by_plain_sklearn(values, labels, folds))


@pytest.mark.parametrize("solver", ["compiled", "sklearn"])
def test_rounding_is_no_signal_and_hides_none(solver):
    """The mean of many 0.7s is not 0.7, so the gaps of one class would otherwise give it away."""
    gaps = np.where(LABELS == LOW, np.nan, np.full((3, 1), 0.7))
    last_digits = 1 + np.tile(LABELS, (3, 1)) * 1e-15
    predictions = held_out(np.array([gaps, last_digits]), LABELS, FOLDS, solver)
    assert mean_accuracy(predictions, LABELS, FOLDS).tolist() == [0.5, 1]


def test_a_slice_with_no_training_value_is_left_out_and_means_come_from_training_items():
    """The first slice has a value in the test item alone."""
    values = np.array([[np.nan, 9, np.nan, np.nan], [1, 50, np.nan, 3], [2, np.nan, 4, 6]])
    points = np.empty_like(values)
    assert impute(values, np.array([0, 2, 3, 1], np.uint32), 3, points) == 2
    assert points[:2].tolist() == [[1, 2, 3, 50], [2, 4, 6, 4]]


def test_a_fold_with_no_slice_left_has_no_prediction():
    values = np.where(FOLDS[0] == 2, 1.0 + LABELS, np.nan)[None, None]
    predictions = held_out(values, LABELS, FOLDS[:1])[0, 0]
    np.testing.assert_array_equal(predictions == NO_PREDICTION, FOLDS[0] == 2)


def test_the_vectorised_exponential_is_numpys():
    distances = np.r_[0, np.geomspace(1e-18, 1400, 1000)]
    found = distances.copy()
    _decay(found, len(found), 0.5)
    assert found[0] == 1
    np.testing.assert_allclose(found, np.exp(-0.5 * distances), rtol=1e-15)


def test_an_unknown_solver_is_refused():
    with pytest.raises(ValueError, match="compiled, sklearn"):
        held_out(np.ones((1, 1, 120)), LABELS, FOLDS, "libsvm")
