import numpy as np
import pytest
from saep import SAEPClassifier, SAEPDetector, SAEPRegressor
from saep._parameters import options_of
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

TINY = {"preset": "fast", "rounds": 1, "steps": 150, "selection_folds": 1, "n_jobs": 1}
CANNOT_APPLY = {
    f"check_sample_weight_equivalence_on_{form}_data": (
        "repeating a row changes the shuffled batches and the held-out rows; a weight does not"
    )
    for form in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::saep.SAEPWarning")
@parametrize_with_checks(
    [SAEPClassifier(**TINY), SAEPRegressor(**TINY), SAEPDetector(**TINY)],
    expected_failed_checks=lambda _: CANNOT_APPLY,
)
def test_conventions(estimator, check):
    if check.func.__name__.endswith("_decision_function"):  # optional, and so it would skip
        assert not hasattr(estimator, "decision_function")
    else:
        check(estimator)


def test_parameters_are_the_options_of_fit():
    assert set(SAEPClassifier().get_params()) - {"verbose", "class_weight"} == set(
        options_of("fit")
    )
    assert {name for name, value in SAEPClassifier().get_params().items() if value} == {"preset"}
    assert options_of("fit")["max_bytes"] in SAEPRegressor.__doc__


def test_grid_search_in_two_processes(table, tiny):
    def scores(n_jobs):
        search = GridSearchCV(SAEPClassifier(**tiny), {"rounds": [1, 2]}, cv=2, n_jobs=n_jobs)
        return search.fit(*table).cv_results_["mean_test_score"]

    apart = scores(2)
    assert apart.min() > 0.7
    np.testing.assert_array_equal(apart, scores(1))
