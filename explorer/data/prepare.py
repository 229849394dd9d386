"""From a Dataset to the coordinates that cells are sketched in: a recipe's components, or stored ones."""

from collections.abc import Callable, Mapping
from numbers import Integral

import numpy as np
from scipy.sparse import csr_array

from explorer.arrays import Array, Points, Rows, spread
from explorer.data import cache, products
from explorer.data.blocks import Blocks, LocalBlocks
from explorer.data.coordinates import PCA_KEYS, default_space
from explorer.data.dataset import Dataset
from explorer.data.even import FEWEST_COMPONENTS, centre_rows, even_out, median_cell
from explorer.data.expression import Expression
from explorer.data.pca import principal_axes
from explorer.data.recipes import RECIPES
from explorer.data.survey import log_base
from explorer.errors import InputError
from explorer.runtime.parallel import spans
from explorer.runtime.progress import Progress, silent

MOST_COMPONENTS = 1000

#: The recipes that follow the data: its stored PCA, evened out or plain. Without one they mean these.
AUTOMATIC = {"auto": "even", "plain": "hvg"}


def spaces(dataset: Dataset) -> dict[str, str]:
    """Every space that this data can be sketched in, with a line about it."""
    recipes = {} if dataset.expression is None else RECIPES
    plain = {name: recipe.description for name, recipe in recipes.items()}
    for name, stored in dataset.coordinates.items():
        plain.setdefault(name, f"{stored.dimensions:,} dimensions stored in the file")
    why = "evened out so that noisy cell types do not crowd out the others"
    return {name: f"{plain[base]}, {why}" for name, base in _evened(dataset).items()} | plain


def _evened(dataset: Dataset) -> dict[str, str]:
    """The spaces that are evened out, each with the one that it is made from."""
    stored = dataset.coordinates
    wide = [key for key in PCA_KEYS if key in stored and stored[key].dimensions >= FEWEST_COMPONENTS]
    computed = {} if dataset.expression is None else {"even": "hvg"}
    named = computed | {f"{key}_even": key for key in wide}
    return {name: base for name, base in named.items() if name not in stored}


def base_of(dataset: Dataset, space: str) -> str:
    """The recipe or the stored coordinates that a space is made from: itself, unless it is evened out."""
    return _evened(dataset).get(space, space)


def resolve(dataset: Dataset, recipe: str = "auto") -> str:
    """The key of `spaces` that `recipe` means. "plain" is the stored PCA or else hvg; "auto" evens it out."""
    choices = spaces(dataset)
    if not choices:
        raise InputError(f"{dataset.source.name} has neither expression nor coordinates. Open another file.")
    if recipe == "auto" or (recipe == "plain" and recipe not in choices):
        plain = default_space(dataset.coordinates, dataset.expression is not None) or "hvg"
        evened = {base: name for name, base in _evened(dataset).items()}
        return evened.get(plain, plain) if recipe == "auto" else plain
    if not isinstance(recipe, str) or recipe not in choices:
        known = isinstance(recipe, str) and recipe in (*RECIPES, "even")
        cause = f"The recipe {recipe} needs expression" if known else f"There is no space called {recipe!r}"
        raise InputError(f"{cause}. For {dataset.source.name}, choose one of: auto, {', '.join(choices)}.")
    return recipe


def prepare(
    dataset: Dataset, recipe: str = "auto", n_components: int | None = None, *, progress: Progress = silent
) -> Points:
    """Coordinates for each row of the data set, NaN for those that are left out.

    A recipe uses the kept cells alone, and its result is cached for data that came from files. It gives fewer
    components than asked for where there are too few cells or genes.
    """
    space = checked_request(dataset, recipe, n_components)
    base = base_of(dataset, space)
    points = _plain(dataset, base, n_components, progress)
    return points if space == base else even_out(points, median_cell(points[centre_rows(dataset.kept_rows)]))


def _plain(dataset: Dataset, recipe: str, n_components: int | None, progress: Progress) -> Points:
    if is_stored(dataset, recipe):
        progress("Reading the stored coordinates", 0)
        points = np.ascontiguousarray(dataset.coordinates[recipe].read()[:, :n_components])
        points[~dataset.kept] = np.nan
        return points
    wanted = int(n_components or RECIPES[recipe].n_components)

    def compute() -> dict[str, Points]:
        return {"kept": _components(dataset, recipe, wanted, progress)}

    key = ("components of the kept cells", *cache_key(dataset), recipe, wanted)
    kept = cached_for(dataset, key, compute)["kept"]
    return kept if len(kept) == dataset.n_cells else spread(kept, dataset.kept_rows, dataset.n_cells, np.nan)


def cached_for(
    dataset: Dataset, key: tuple[object, ...], compute: Callable[[], Mapping[str, Array]]
) -> Mapping[str, Array]:
    """Kept between runs, but only for data that came from files: what is in memory leaves no trace."""
    return compute() if dataset.source.fingerprint is None else cache.cached(key, compute)


def cache_key(dataset: Dataset) -> tuple[object, ...]:
    """What tells the kept cells of these files, as they are read now, from any others."""
    source = dataset.source
    files = (source.fingerprint, source.options.cells_in, dataset.matrix, dataset.scale)
    reading = (dataset.n_genes, dataset.stats and dataset.stats.counts, *map(log_base, dataset.contents))
    return (*files, *reading, dataset.kept)


def checked_request(dataset: Dataset, recipe: str, n_components: int | None) -> str:
    """`resolve`, once it is clear that the request can be met."""
    recipe = resolve(dataset, recipe)
    base = base_of(dataset, recipe)
    most = dataset.coordinates[base].dimensions if is_stored(dataset, base) else MOST_COMPONENTS
    if n_components is not None and not (isinstance(n_components, Integral) and 1 <= n_components <= most):
        raise InputError(
            f"{recipe} cannot give {n_components!r} components. Ask for a whole number from 1 to {most:,}."
        )
    if not dataset.kept.any():
        raise InputError("Every cell is left out. Loosen the cut-offs, or choose another matrix.")
    return recipe


def is_stored(dataset: Dataset, recipe: str) -> bool:
    """Whether it names coordinates that the file stores, evened out or not."""
    base = base_of(dataset, recipe)
    return base in dataset.coordinates and (dataset.expression is None or base not in RECIPES)


def block_rows(dataset: Dataset) -> list[Rows]:
    """The kept rows in blocks. Their size depends on the number of cells alone, so sums repeat anywhere."""
    rows = dataset.kept_rows
    return [rows[start:stop] for start, stop in spans(len(rows), 4096 if len(rows) > 32_768 else 1024)]


def read_cells(rows: Rows, expression: Expression) -> csr_array:
    """The given ascending rows, through one block unless they are far apart."""
    start, stop = int(rows[0]), int(rows[-1]) + 1
    if stop - start > 2 * len(rows):
        return expression.take(rows)
    block = expression.block(start, stop)
    return block if stop - start == len(rows) else block[rows - start]


def component_blocks(
    row_blocks: Blocks, dataset: Dataset, recipe: str, n_components: int | None, progress: Progress
) -> Blocks:
    """Fit a recipe to the cells of `block_rows(dataset)`, and give each block's coordinates."""
    cells = row_blocks.derive(read_cells, dataset.expression)
    n_cells = len(dataset.kept_rows)
    features, n_genes = RECIPES[recipe].features(cells, (n_cells, dataset.n_genes), dataset.scale, progress)
    count = max(1, min(int(n_components or RECIPES[recipe].n_components), n_cells - 1, n_genes))
    return features.derive(products.project, *principal_axes(features, (n_cells, n_genes), count, progress))


def _components(dataset: Dataset, recipe: str, n_components: int, progress: Progress) -> Points:
    """Of the kept cells."""
    blocks = component_blocks(LocalBlocks.of(block_rows(dataset)), dataset, recipe, n_components, progress)
    points, done = np.empty((0, 0), np.float32), 0
    for block in blocks.map(np.asarray, progress=progress, step="Placing cells"):
        if not points.size:
            points = np.empty((len(dataset.kept_rows), block.shape[1]), np.float32)
        points[done : done + len(block)], done = block, done + len(block)
    return points
