"""Gene names: which features are genes, what to call them, and finding them again."""

import operator
import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from explorer.arrays import Mask, Rows
from explorer.io import not_genes
from explorer.io.orientation import ENSEMBL, GENOME, names_kind

if TYPE_CHECKING:
    from explorer.data.dataset import Dataset

_MITOCHONDRIAL = re.compile(
    GENOME + r"(mt[-:].+|mt[._](nd[1-6]l?|co[1-3]|atp[68]|cytb?|cyb|rnr[12]|t[a-z][12]?))", re.IGNORECASE
)
_RIBOSOMAL = re.compile(GENOME + r"(rp[ls]\d+(a|l|al|x|y\d?|l1)?|rplp[012]|rpsa)", re.IGNORECASE)

_SYMBOL_COLUMNS = (
    "gene_symbols", "gene_symbol", "feature_name", "gene_name", "gene_names", "gene_short_name", "symbol",
    "symbols", "genesymbol", "genename", "hgnc_symbol", "mgi_symbol", "external_gene_name", "feature_symbol",
    "gene", "name", "genes", "names", "features", "var_names", "_index",
)  # fmt: skip
_ID_COLUMNS = ("gene_ids", "gene_id", "ensembl_id", "ensembl_ids", "ensembl", "feature_id", "accession", "id")

#: Stable IDs besides Ensembl's genes: row or Entrez numbers, transcripts, Arabidopsis, yeast and zebrafish.
_OTHER_ID = re.compile(
    r"\d+|ENS[A-Z]*T\d{6,}(\.\d+)?|AT[1-5CM]G\d{5}|Y[A-P][LR]\d{3}[CW](-[A-Z])?|ZDB-GENE-.+"
)
_ID = r"(?P<id>ENS[A-Z]*G\d{6,}(?:\.\d+)?)"
_ID_AND_SYMBOL = [
    re.compile(form) for form in (rf"{_ID}[_|: -]+(?P<symbol>.+)", rf"(?P<symbol>.+?)[_|: ]+{_ID}")
]

GENES, ANTIBODY, CONTROL = "gene", "antibody", "control"

#: What the types of features and the names of modalities stand for. The first match counts.
_KINDS = {
    GENES: r"gene ?expression|gex",
    CONTROL: r".*(control|codeword|blank|negative|negprb|falsecode).*",
    ANTIBODY: r"antibod.*|adt|abseq|ab|cite(.?seq)?|(surface.)?prot(ein)?s?(.(expression|counts))?",
    "hashtag": r"multiplexing capture|hto|hashtags?|cmo",
    "guide": r"crispr.*|gdo|s?grna|guides?",
    "antigen": r"antigen capture",
    "custom": r"custom",
    "peak": r"peaks?|atac",
}

_NOT_A_GENE = re.compile("|".join([*not_genes.FEATURE_TYPES.values(), f"(?i:{not_genes.UNCOUNTED})"]))


def is_mitochondrial(names: Iterable[str]) -> Mask:
    """Genes of the mitochondrial genome, by symbol: MT-CO1, mt-Nd1, mt:CoI."""
    return _matching(_MITOCHONDRIAL, names, "mt")


def is_ribosomal(names: Iterable[str]) -> Mask:
    """Ribosomal protein genes, by symbol: RPL13A and Rps4x, but not the kinase RPS6KA1."""
    return _matching(_RIBOSOMAL, names, "rp")


def _matching(pattern: re.Pattern[str], names: Iterable[str], hint: str) -> Mask:
    return np.array([hint in name.lower() and bool(pattern.fullmatch(name)) for name in list(names)], bool)


def kind_of(feature_type: str) -> str | None:
    """A short word for a type of feature or for a modality, if it is a known one."""
    plain = " ".join(feature_type.lower().replace("_", " ").split())
    return next((kind for kind, words in _KINDS.items() if re.fullmatch(words, plain)), None)


def feature_kinds(var: pd.DataFrame) -> np.ndarray:
    """Each feature's kind. Where none is marked as a gene, those of no known kind are genes, or else all."""
    types = _named_column(var, ("feature_types", "feature_type"))
    if types is None:
        return _kinds_by_name(var.index.astype(str).tolist())
    codes, distinct = pd.factorize(types, use_na_sentinel=False)
    levels = _text(pd.Series(distinct))
    kinds = [kind_of(level) for level in levels]
    if GENES in kinds:
        named = [kind or level or "other" for kind, level in zip(kinds, levels, strict=True)]
    else:
        named = [kind or GENES for kind in kinds] if None in kinds else [GENES] * len(kinds)
    return np.array(named, object)[codes]


def _kinds_by_name(names: list[str]) -> np.ndarray:
    """A table keeps its controls and antibodies when it is saved in another format."""
    kinds = np.array([GENES], object).repeat(len(names))
    others = not_genes.places_of(_NOT_A_GENE, names)
    if 0 < len(others) < len(names) / 2:  # or else the rest are not genes either
        types = not_genes.feature_types(names[place] for place in others)
        kinds[others] = [CONTROL if own == not_genes.GENE_EXPRESSION else kind_of(own) for own in types]
    return kinds


def expression_features(var: pd.DataFrame) -> Mask:
    """The features that are genes, as opposed to antibodies, guides, peaks or controls."""
    return feature_kinds(var) == GENES


def names_and_ids(var: pd.DataFrame) -> tuple[pd.Index, pd.Index | None]:
    """What to call each feature, and its stable ID if the table has both."""
    index = np.asarray(var.index.astype(str), dtype=object)
    ids = _column(var, _ID_COLUMNS)
    by_id = _plain(var.index.name) in _ID_COLUMNS or _are_ids(index)
    if by_id and (symbols := _symbols(var)) is not None:
        index, ids = np.where(symbols == "", index, symbols), index
    elif both := _split(index):
        index, ids = both
    return pd.Index(index, dtype=object), None if ids is None else pd.Index(ids, dtype=object)


def _probe(names: np.ndarray) -> np.ndarray:
    return names[:: 1 + len(names) // 200]


def _are_ids(names: np.ndarray) -> bool:
    probe = _probe(names)
    return sum(bool(ENSEMBL.fullmatch(name) or _OTHER_ID.fullmatch(name)) for name in probe) > len(probe) / 2


def _symbols(var: pd.DataFrame) -> np.ndarray | None:
    """A column that is named for symbols and holds no IDs, or else any whose values look like symbols."""
    named = [column for name in _SYMBOL_COLUMNS if (column := _column(var, [name])) is not None]
    others = (_text(column) for _, column in var.items() if column.dtype.kind == "O")
    alike = (column for column in others if names_kind(column) < 0 and len(set(column)) > len(column) / 2)
    return next((column for column in chain(named, alike) if not _are_ids(column)), next(iter(named), None))


def _split(names: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The symbols and IDs of names such as "ENSG00000167286|CD3D". A genome before an ID is no symbol."""
    probe = _probe(names)
    for form in _ID_AND_SYMBOL:
        if len({match["symbol"] for match in map(form.fullmatch, probe) if match}) > max(2, len(probe) / 2):
            parts = [form.fullmatch(name) or {"symbol": name, "id": name} for name in names]
            symbols, ids = (np.array([part[key] for part in parts], object) for key in ("symbol", "id"))
            return symbols, ids
    return None


def _plain(heading: object) -> str:
    return re.sub(r"[ .]", "_", str(heading).lower())


def _text(column: pd.Series) -> np.ndarray:
    return np.where(column.isna(), "", np.asarray(column.astype(str), dtype=object))


def _column(var: pd.DataFrame, names: Iterable[str]) -> np.ndarray | None:
    """The first of the named columns, as text, with "" where a value is missing."""
    column = _named_column(var, names)
    return None if column is None else _text(column)


def _named_column(var: pd.DataFrame, names: Iterable[str]) -> pd.Series | None:
    places = {_plain(name): place for place, name in enumerate(var.columns)}
    return next((var.iloc[:, places[name]] for name in names if name in places), None)


def unversioned(name: str) -> str:
    """An Ensembl ID without its version. Other names are left alone."""
    return name.rpartition(".")[0] if "." in name[-3:] and ENSEMBL.fullmatch(name) else name


def find_genes(dataset: Dataset, wanted: str | Iterable[str]) -> tuple[Rows, list[str]]:
    """The positions in `feature_names` of those given by symbol or ID, in order, and the names not found.

    Text is split at commas, semicolons and white space. A repeated symbol gives all its positions.
    Case and Ensembl versions are ignored only where there is no exact match. "CD4 (antibody)" can be
    called "CD4" where no gene is.
    """
    groups = [(dataset.gene_names, dataset.gene_ids, "")]
    groups += [(group.names, group.ids, group.suffix) for group in dataset.extras]
    starts = np.cumsum([0, *(len(names) for names, _, _ in groups)])
    columns = [
        (column.tolist(), suffix, first)
        for (names, ids, suffix), first in zip(groups, starts, strict=False)
        for column in (names, *([] if ids is None else [ids]))
    ]
    places = np.concatenate([first + np.arange(len(names)) for names, _, first in columns])

    @cache
    def spelled(way: Callable[[str, str], str | None]) -> pd.Index:
        return pd.Index([way(name, suffix) for names, suffix, _ in columns for name in names], dtype=object)

    def loose(name: str, suffix: str) -> str:
        return (unversioned(name) + suffix).casefold()

    def bare(name: str, suffix: str) -> str | None:
        return name.casefold() if suffix else None

    def matches(name: str) -> list[int]:
        for way, key in ((operator.add, name), (loose, loose(name, "")), (bare, name.casefold())):
            if key in spelled(way):
                return np.atleast_1d(places[spelled(way).get_loc(key)]).tolist()
        return []

    if isinstance(wanted, str):
        pieces = [piece.strip().strip("\"'") for piece in re.split(r"[,;\t\r\n]", wanted)]
        words = re.compile(r"\S+(?: \([^()]*\))?")
        wanted = [
            name
            for piece in pieces
            for name in ([piece] if piece and matches(piece) else words.findall(piece))
        ]
    found = {name: matches(name) for name in wanted}
    positions = dict.fromkeys(position for places in found.values() for position in places)
    return np.array(list(positions), np.int64), [name for name, places in found.items() if not places]
