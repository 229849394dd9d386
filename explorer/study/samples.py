"""Which column tells the samples of a data set apart."""

import re
from typing import TYPE_CHECKING

import numpy as np

from explorer.errors import InputError

if TYPE_CHECKING:
    from explorer.study.study import Study

#: What such a column is called, in lower case without punctuation. The finest division comes first.
_NOUNS = ("sample", "library", "origident", "batch", "donor", "patient", "subject", "individual", "dataset")
_NAMED = re.compile(f"({'|'.join(_NOUNS)})(id|name|label|number)?")


def possible_samples(study: Study, labels: object = None) -> list[str]:
    """The columns that the user may choose: any but the cell types, as guessed or in `labels`."""
    types = (study.likely_labels, labels)
    return [name for name in study.columns if name not in types or _rank(name) is not None]


def sample_column(study: Study, chosen: str | None = None) -> str | None:
    """`chosen`, or else the column that was integrated over, that of joined files, or one named as such."""
    if chosen is not None:
        study.labels(chosen)
        if chosen == study.likely_labels and _rank(chosen) is None:
            raise InputError(f"{chosen} holds the cell types. Name a column of samples, batches or donors.")
        return chosen
    possible, integration = possible_samples(study), study.settings.integration
    named = sorted((rank, name) for name in possible if (rank := _rank(name)) is not None)
    likely = (integration and integration.column, study.dataset.source.file_column, *(n for _, n in named))
    return next((name for name in likely if name and name in possible and _divides(study, name)), None)


def _rank(name: str) -> int | None:
    match = _NAMED.fullmatch(re.sub(r"[^a-z0-9]", "", name.lower()))
    return _NOUNS.index(match[1]) if match else None


def _divides(study: Study, name: str) -> bool:
    return int(np.count_nonzero(study.labels(name).counts(study.dataset.kept_rows))) > 1
