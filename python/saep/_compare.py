"""Cross-validating pruning methods."""

from collections.abc import Mapping
from ctypes import c_char_p, c_size_t
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ._data import Data, Inputs, holds_amounts, is_path, pointers_to
from ._library import MORE, Handle, StrPath, c_text, call, call_for_json
from ._session import Session
from ._signals import asks_for_signals

if TYPE_CHECKING:
    import pandas as pd


def _data_set(source: Any, task: str | None, signal: bool) -> Data:
    X, y = source if isinstance(source, tuple) else (source, None)
    data = Data(X, signal=signal)
    if y is not None:
        data.set_answers(y, as_classes=not holds_amounts(y, task))
    return data


def _by_name(data: Any, y: ArrayLike | None) -> list[tuple[str | None, Any]]:
    """The library names a path by its last part."""
    if isinstance(data, Mapping):
        return [(str(name), source) for name, source in data.items()]
    sources = [(data, y)] if y is not None else data if isinstance(data, list) else [data]
    return [
        (None if is_path(source) else f"data{index + 1}", source)
        for index, source in enumerate(sources)
    ]


def create_study(
    sources: list[tuple[str | None, Any]], options: Mapping[str, Any], session: Session
) -> Handle:
    sets = [
        _data_set(source, options.get("task"), asks_for_signals(options)) for _, source in sources
    ]
    names = (c_char_p * len(sets))(*(None if name is None else c_text(name) for name, _ in sources))
    study = Handle.create("study", "create", pointers_to(sets), names, c_size_t(len(sets)), session)
    study.borrowed.append(sets)
    return study


def compare(
    data: Inputs, y: ArrayLike | None = None, *, output: StrPath | None = None, **options: Any
) -> "pd.DataFrame":
    """Cross-validates pruning methods, as `saep compare` does.

    Parameters
    ----------
    data : array, frame, path or (X, y); or a list of these, or a dict of them by name
    y : array, optional
        The answers, where `data` is one array or frame.
    output : path, optional
        A folder for the tables and the charts.
    **options
        The command's options with underscores, such as `methods=["adanet", "pie"]`, `folds=5`.

    Returns
    -------
    A frame with a row for each data set, method, alpha and fold, and the columns of the command's
    results: `r2` and `rmse` in regression. Its `attrs["statistics"]` holds the ranks and the tests.
    """
    import pandas as pd  # only this function needs it

    if output is not None:
        call("study_check_folder", c_text(output))
    with Session(options) as session:
        session.use_cluster()
        study = create_study(_by_name(data, y), options, session)
        try:
            while call("study_step", study) == MORE:
                pass
            report = call_for_json("study_report", study)
            if output is not None:
                call("study_write", study, c_text(output))
        finally:
            study.close()

    frame = pd.DataFrame(
        {key: result[key] for key in ("data", "method", "alpha")}
        | {"fold": fold}
        | {key: values[fold] for key, values in result.items() if isinstance(values, list)}
        for result in report.pop("results")
        for fold in range(len(result["size"]))
    )
    frame.attrs.update(report)
    return frame
