"""Quality on real tables, those that scikit-learn bundles, against a plain linear model."""

import pytest
from sklearn import datasets, metrics
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def fit_both(saep, folder, load, peer):
    """saep's metrics on a third of the rows; the fitted peer; and those rows' inputs and answers."""
    train, test = train_test_split(load(as_frame=True).frame, test_size=1 / 3, random_state=0)
    for name, rows in (("train", train), ("test", test)):
        rows.to_csv(folder / f"{name}.csv", index=False)
    options = ("--target", "target", "--test", "test.csv", "--preset", "fast")
    report = saep.json("fit", "train.csv", *options, cwd=folder)
    peer = make_pipeline(StandardScaler(), peer)
    peer.fit(train.drop(columns="target"), train["target"])
    return report["test"], peer, test.drop(columns="target"), test["target"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_tumours_are_told_apart_as_well_as_by_logistic_regression(saep, tmp_path):
    peer = LogisticRegressionCV(scoring="neg_log_loss", max_iter=1000)
    ours, peer, inputs, answers = fit_both(saep, tmp_path, datasets.load_breast_cancer, peer)
    assert ours["accuracy"] > metrics.accuracy_score(answers, peer.predict(inputs)) - 0.02
    assert ours["log_loss"] < metrics.log_loss(answers, peer.predict_proba(inputs))


def test_diabetes_is_predicted_as_well_as_by_ridge_regression(saep, tmp_path):
    ours, peer, inputs, answers = fit_both(saep, tmp_path, datasets.load_diabetes, RidgeCV())
    assert ours["rmse"] < 1.05 * metrics.root_mean_squared_error(answers, peer.predict(inputs))
