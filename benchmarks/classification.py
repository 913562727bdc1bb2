"""`classify` against `cross_val_score` of an imputer and `SVC()`, on one thread: 5 folds x 10 repeats, 120 compounds.

The features are frequencies and count cosines from the demo's corpus, diachronic and in the last slice. Our time
includes turning the feature table into arrays; the baseline is handed its arrays. The imputer has its own cost,
so `SVC` alone is timed too, on features imputed beforehand.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from compound_drift.study.evaluation.crossval import Protocol, classify
from compound_drift.study.evaluation.folds import class_labels
from compound_drift.study.evaluation.trajectories import Trajectories, latest_slices

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from sotu_features import demo_classes, sotu_features

PROTOCOL = Protocol(folds=5, repeats=10, seed=0)
TOLERANCE = 0.005
TARGET = 25


def timed(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def main():
    classes = demo_classes()
    compounds, labels = class_labels(classes, "compound")
    features = sotu_features(compounds)
    trajectories = Trajectories.of(features, compounds)
    settings = [*trajectories.values, *trajectories.last(latest_slices(features))[:, None]]
    settings = [values[~np.isnan(values).all(1)].T for values in settings]
    imputed = [SimpleImputer().fit_transform(values) for values in settings]
    folds = RepeatedStratifiedKFold(n_splits=PROTOCOL.folds, n_repeats=PROTOCOL.repeats, random_state=PROTOCOL.seed)

    def by_sklearn(model, inputs):
        return np.array([cross_val_score(model, values, labels, cv=folds).mean() for values in inputs])

    def by_us():
        return classify(features, classes, "compound", PROTOCOL).table["accuracy"].to_numpy()

    by_us()  # compiles the solver
    ours, found = timed(by_us)
    baseline, expected = timed(lambda: by_sklearn(make_pipeline(SimpleImputer(), SVC()), settings))
    bare, _ = timed(lambda: by_sklearn(SVC(), imputed))

    difference = np.abs(found - expected).max()
    fits = len(settings) * folds.get_n_splits()
    ratio = baseline / ours
    print(f"classification: baseline {baseline:.2f} s, ours {ours:.2f} s, ratio {ratio:.1f} (target {TARGET})")
    print(f"  {fits} fits, {1000 * ours / fits:.3f} ms each; largest difference in accuracy {difference:.4f}")
    print(f"  against SVC with no imputer: {bare:.2f} s, ratio {bare / ours:.1f}")
    if not difference <= TOLERANCE:
        sys.exit(f"The accuracies differ by more than {TOLERANCE}.")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Skipping features without any observed values")
    with threadpool_limits(1):
        main()
