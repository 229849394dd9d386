"""What every public function does around its work: it opens the data that it is given, and shows progress.

The functions behind the public names take a `Dataset` or an array, and are silent, as the app needs them.
"""

import inspect
from annotationlib import Format
from collections.abc import Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

from explorer.data.dataset import Dataset, is_data
from explorer.data.labels import labels_for
from explorer.data.load import load
from explorer.data.prepare import prepare
from explorer.errors import InputError
from explorer.runtime.bar import Bar
from explorer.runtime.progress import Progress, silent

#: The names of the parameters that can take an AnnData or a Dataset. `points` can too, where it comes first.
_DATA = ("data", "source", "dataset", "adata", "sketched")
_NOTES = {
    "dataset": "`dataset` can be a path, an AnnData or a Dataset.",
    "points": "In place of `points`, a path, an AnnData or a Dataset stands for its default coordinates.",
}


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` as users call it. What it does with an argument follows from the parameter's name."""
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
    first = next(iter(signature.parameters))

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        bound = signature.bind(*args, **kwargs)
        given = bound.arguments
        for name, value in (given | bound.kwargs).items():
            if _holds_cells(value) and name not in _DATA and not name == first == "points":
                raise InputError(
                    f"The argument {name} of {function.__name__} cannot be a whole {type(value).__name__}. "
                    "Give the rows, the column or the array that is meant."
                )
        with nullcontext(given["progress"] or silent) if "progress" in given else Bar() as progress:
            if "progress" in signature.parameters:
                given["progress"] = progress
            _open(given, first, progress)
            return function(*bound.args, **bound.kwargs)

    call.__signature__ = signature  # type: ignore[attr-defined]
    if first in _NOTES:
        call.__doc__ = f"{inspect.getdoc(function)}\n\n{_NOTES[first]}"
    return call


def _holds_cells(value: Any) -> bool:
    """NumPy would take minutes to find that an AnnData is no array, since it slices it cell by cell."""
    items = value[:1] if isinstance(value, list | tuple) else [value]
    return any(isinstance(item, Dataset) or hasattr(item, "obs_names") for item in items)


def _open(given: dict[str, Any], first: str, progress: Progress) -> None:
    """Replace the arguments that name data, or a column of batches, by what they name."""
    dataset = None
    if first == "dataset" or given.get("dataset") is not None:
        dataset = given["dataset"] = load(given["dataset"], progress=progress)
    from_data = first == "points" and is_data(given["points"])
    if from_data:
        dataset = load(given["points"], progress=progress)
    if dataset is not None and given.get("batches") is not None:
        given["batches"] = labels_for(dataset, given["batches"], "The list of batches")
    if dataset is not None and from_data:
        given["points"] = prepare(dataset, progress=progress)
