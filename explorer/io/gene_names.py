"""The genes of a table: symbols and IDs that share a field or stand side by side."""

import re

import numpy as np
import pandas as pd

from explorer.io.contents import some
from explorer.io.not_genes import GENE_EXPRESSION, feature_types, places_of
from explorer.io.orientation import ENSEMBL, heading_kind, names_kind

_ID = r"(?P<id>(?:ENS[A-Z]*G\d{6,}|FBgn\d{7}|WBGene\d{8})(?:\.\d+)?)"

#: How an ID and a symbol are written in one field.
_JOINED = [
    re.compile(pattern)
    for pattern in (
        _ID + r"(?:[|_:;,/ -]+|\.(?=\D))(?P<symbol>.+)",
        r"(?P<symbol>.+?)[|_:;,/ (.-]{1,3}" + _ID + r"\)?",
        r"(?P<symbol>[^|]+)\|(?P<id>\d+)",  # Entrez
        r"(?P<symbol>[^|]+)\|(?P<id>(?:[NX][MR]_|ENS[A-Z]*T)[^|]+)\|[^|]+",  # BD's targeted panels
        r"(?P<id>(?P<symbol>.+)__chr\w+)",  # CEL-Seq
    )
]

_MONTH = "(Jan|Feb|Mar|Mrz|Apr|May|Jun|Jul|Aug|Sept?|Oct|Okt|Nov|Dec|Dez)"
_DATE = re.compile(
    rf"\d\d?[-. ]+{_MONTH}(-\d\d)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
)


def described(var: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """`var` under its symbols, with `gene_ids` and `feature_types` where the names show them; and notes."""
    var, notes = _with_symbols(var.copy()), []
    names = var.index.tolist()
    types = feature_types(names)
    if set(types) != {GENE_EXPRESSION} and not {"feature_types", "feature_type"} & set(var.columns):
        var["feature_types"] = pd.Categorical(types)
    if dates := [names[place] for place in places_of(_DATE, names)]:
        notes.append(
            f"Gene names that a spreadsheet has turned into dates: {len(dates):,} ({some(dates)}). "
            "Their values are used. To get symbols such as MARCH1 back, use the original file."
        )
    return var, notes


def _with_symbols(var: pd.DataFrame) -> pd.DataFrame:
    names = var.index.to_numpy(object)
    for pattern in _JOINED:
        if _mostly(pattern, names):
            parts = [pattern.fullmatch(name) or {"id": name, "symbol": name} for name in names]
            symbols = [part["symbol"] for part in parts]
            if len(set(symbols)) > len(symbols) / 2:  # not the genome of mm10_ENSMUSG00000051951
                return _renamed(var, symbols, [part["id"] for part in parts])
    beside = {
        str(heading): column.astype(object).where(column.notna(), "").to_numpy()
        for heading, column in var.select_dtypes("category").items()
    }
    ids = [heading for heading, texts in beside.items() if _mostly(ENSEMBL, texts)]
    if not _mostly(ENSEMBL, names):
        return _renamed(var, names, beside[ids[0]]) if ids else var
    for heading, texts in beside.items():
        if heading not in ids and (heading_kind(heading) < 0 or names_kind(texts) < 0):
            return _renamed(var, np.where(np.isin(texts, ("", "NA")), names, texts), names)
    return var


def _mostly(pattern: re.Pattern[str], names: np.ndarray) -> bool:
    probe = names[:: 1 + len(names) // 200]
    return sum(len(name) < 200 and bool(pattern.fullmatch(name)) for name in probe) > len(probe) / 2


def _renamed(var: pd.DataFrame, symbols: list[str] | np.ndarray, ids: list[str] | np.ndarray) -> pd.DataFrame:
    return var.set_axis(pd.Index(symbols, dtype=object)).assign(gene_ids=ids)
