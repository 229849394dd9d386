"""Telling cells from genes by what they are called."""

import re
from collections.abc import Callable, Sequence

from explorer.arrays import Array
from explorer.errors import AmbiguousOrientation
from explorer.io.contents import some

type Names = Sequence[str] | Array

#: References of several species put the genome first: "hg19_MT-CO1", "mm10___mt-Co1".
GENOME = r"(?:[A-Za-z0-9.-]+_+)?"
ENSEMBL = re.compile(GENOME + r"(ENS[A-Z]*G\d{6,}|FBgn\d{7}|WBGene\d{8})(\.\d+)?")

BARCODE = re.compile(r"[ACGT]{8}")
_CELL = re.compile(r"[ACGT]{8,}|^(?i:cell|barcode|bc|nucleus|spot)[ _.-]?\d+$|^(GSM|[SE]RR)\d{5,}")
_NUMBERED_GENE = re.compile(r"(?i:gene|feature)[ _.-]?\d+|AT[1-5CM]G\d{5}")

#: Large families and common markers, of which any few dozen genes hold several.
_SYMBOL = re.compile(
    r"(?:[a-z0-9]+_+)?(mt-\w+|m?rp[ls]\d+[a-z]?\d?|slc\d+a\d+|z(nf|fp)\d+[a-z]?|tmem\d+[a-z]?|cd\d{1,3}[a-g]?"
    r"|c[0-9xy]+orf\d+|linc\d{5}|rp\d+[-.]\d+[a-z]\d+\.\d+|\w{7,}rik|hla[-.]\w+|fam\d+[a-z]\d?|ccdc\d+|krt\d+"
    r"|col\d+a\d|s100[abp]\d*|c[cx]+[lr]\d+|il\d+r?[ab]?|atp\d\w+|nduf\w+|psm[a-g]\d+|eif\d\w*|rnf\d+|sox\d+"
    r"|act[abg]\d?|gapdh|malat1|b2m|ms4a\d+|nkg7|gnly|lyz2?|ppbp|ptprc|epcam|vim|gfap|apoe|mki67|ercc-\d+)",
    re.IGNORECASE,
)
_CELL_HEADING = re.compile(r"(cell|barcode|cellbarcode)s?(id|name|index)?s?|cb|entityid")
_GENE_HEADING = re.compile(r"(gene|feature|ensembl(gene)?|symbol|bioproduct)s?(id|name|symbol)?s?")

#: Headings above names of either kind.
ID_HEADING = re.compile(r"|id|index|names?|row\.?names?|samples?(_?id)?|unnamed: 0", re.IGNORECASE)


def heading_kind(heading: str) -> int:
    """1 if a column's heading says that it lists cells, -1 if genes, otherwise 0."""
    plain = re.sub(r"[^a-z]", "", heading.lower())
    if re.search(r"\d", heading):
        return 0
    return bool(_CELL_HEADING.fullmatch(plain)) - bool(_GENE_HEADING.fullmatch(plain))


def names_kind(names: Names) -> int:
    """1 if these look like the names of cells, -1 if of genes, otherwise 0."""
    probe = [name[:200] for name in names[:: 1 + len(names) // 1000]]
    if sum(bool(_CELL.search(name)) for name in probe) > len(probe) / 2:
        return 1
    if sum(bool(ENSEMBL.match(name) or _NUMBERED_GENE.fullmatch(name)) for name in probe) > len(probe) / 2:
        return -1
    # Cells may be numbered after one marker (CD4, CD5, ...), but not after several.
    symbols = [name for name in probe if _SYMBOL.fullmatch(name)]
    families = {re.split(r"\d", name.lower())[0] for name in symbols}
    return -1 if len(families) > 1 and len(symbols) > len(probe) / 50 else 0


def imaged_cells(header: list[str], column: Callable[[int], Names], places: list[int]) -> list[str] | None:
    """The IDs of cells that are numbered within each field of view, as CosMx does. None for other tables.

    They are the column `cell` if there is one, and otherwise as Seurat and squidpy write them: cell_fov.
    """
    found = {header[at].lower(): at for at in places}
    if not {"fov", "cell_id"} <= set(found):
        return None
    cells = column(next(at for at in places if header[at].lower() == "cell_id"))
    if not all(cell.isdigit() and len(cell) < 8 for cell in cells):
        return None
    if "cell" in found:
        return list(column(found["cell"]))
    return [f"{cell}_{fov}" for cell, fov in zip(cells, column(found["fov"]), strict=True)]


def cells_in_rows(name: str, corner: str, rows: Names, columns: Names) -> bool:
    """Whether a table has a row for each cell. `corner` is the heading above the rows' names."""
    row_kind, column_kind = names_kind(rows), names_kind(columns)
    verdict = row_kind - column_kind if row_kind or column_kind else heading_kind(corner)
    if not verdict:
        raise AmbiguousOrientation(
            f"The labels of {name} do not show whether the cells are its rows ({some(rows)}) or its columns "
            f"({some(columns)}). Say which, with --cells-in rows or --cells-in columns (in Python, cells_in)."
        )
    return verdict > 0
