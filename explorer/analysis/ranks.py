"""The non-zero values of given cells in ascending order, in bounded memory.

A cell has hundreds of genes and only a few dozen different values, since counts repeat. So what is sorted is
runs: a value, a cell, and the genes in which that cell has that value. One sweep over the sorted runs meets
every gene's values in ascending order, which ranks all genes at once.

Runs lie end to end in an array of words: two words for the value, two for the cell's position, one for the
number of genes, and then the genes. The value's bits are changed so that they order as the value does.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, hstack

from explorer.arrays import Array, Rows
from explorer.data.dataset import Dataset
from explorer.data.expression import BLOCK_ROWS, Expression
from explorer.data.normalise import log_normalised, log_value, size_factors
from explorer.errors import InputError
from explorer.io.stored import ScratchArray
from explorer.runtime.parallel import kernel, map_blocks, spans
from explorer.runtime.progress import Progress

#: Held in memory while reading. The rest waits in a temporary file.
HELD_BYTES = 1 << 29

#: Runs are sorted in chunks of at least this many words, and in at most this many chunks.
CHUNK_WORDS = 1 << 22
MAX_CHUNKS = 256

#: The words of a run before its genes.
HEAD = 5
_SIGN = 1 << 31


def expression_of(dataset: Dataset) -> Expression:
    """The data set's expression, which everything about genes needs."""
    if dataset.expression is None:
        raise InputError("This data set holds coordinates but no genes. Open a file with expression values.")
    return dataset.expression


def normalised_rows(dataset: Dataset, rows: Rows) -> csr_array:
    """A column for each of `dataset.feature_names`. The genes and each other kind are normalised apart."""
    genes = log_normalised(expression_of(dataset).take(rows), dataset.scale)
    if not dataset.extras:
        return genes
    return hstack([genes, *(group.take(rows) for group in dataset.extras)], format="csr")


def ranked_runs(dataset: Dataset, rows: Rows, progress: Progress) -> Iterator[Array]:
    """Chunks of runs, all in ascending order. Equal values are in one chunk. Each of `rows` is read once.

    Values are log-normalised, and a cell's position is its place in `rows`.
    """
    word, order = np.uint16 if len(dataset.feature_names) < 1 << 16 else np.uint32, np.argsort(rows)
    for group in dataset.extras:
        group.prepare(progress)

    def read(span: tuple[int, int]) -> tuple[Array, Array]:
        cells = order[slice(*span)]
        if dataset.extras or dataset.scale in ("logged", "scaled"):
            block, factors = normalised_rows(dataset, rows[cells]), np.empty(0, np.float32)
        else:  # it is quicker to take one logarithm for each run
            factors = size_factors(block := expression_of(dataset).take(rows[cells]))
        words = np.empty(block.nnz * (1 + HEAD), word)  # of which few are ever touched
        used = _group(block.indptr, block.indices, block.data.view(np.int32), factors, cells, words)
        return _in_order(words[:used])

    genes = dataset.stats.genes[rows].sum(dtype=np.int64) if dataset.stats else len(rows) * dataset.n_genes
    entries = int(genes) + len(rows) * (len(dataset.feature_names) - dataset.n_genes)
    shelf = _Shelf(min(HELD_BYTES, entries * (1 + HEAD) * word().nbytes))
    for block in map_blocks(read, spans(len(rows), BLOCK_ROWS), progress, "Reading genes"):
        shelf.add(*block)
    return map_blocks(shelf.chunk, shelf.chunks(), progress, "Ranking genes")


def values_of(chunks: tuple[Array, ...], genes: Rows, n_cells: int) -> Array:
    """The given genes x the cells."""
    distinct, order = np.unique(genes, return_inverse=True)
    places = np.full(distinct.max(initial=0) + 2, -1, np.int32)  # the last stands for all later genes
    places[distinct] = np.arange(len(distinct))
    values = np.zeros((len(distinct), n_cells), np.float32)
    for words in chunks:
        _look_up(words, places, values)
    return values[order]


class _Shelf:
    """Sorted blocks of runs, from which any range of values can be put together.

    A range begins and ends at a bin, which is a value's first word.
    """

    def __init__(self, held: int) -> None:
        self._words, self._sizes = ScratchArray(held), np.zeros(1 << 16, np.int64)
        self._bins: list[Array] = []
        self._starts: list[Array] = []

    def add(self, words: Array, starts: Array) -> None:
        bins, first = np.unique(words[starts], return_index=True)
        starts = np.append(starts[first], len(words))
        self._sizes[bins] += np.diff(starts)
        self._bins.append(bins)
        self._starts.append(starts + self._words.shape[0])
        self._words.append(words)

    def chunks(self) -> list[tuple[Array, Array]]:
        """For ranges with about as many words each, where they start and stop in every block."""
        size = max(CHUNK_WORDS, int(self._sizes.sum()) // MAX_CHUNKS)
        cuts = [0, *np.flatnonzero(np.diff(np.cumsum(self._sizes) // size)) + 1, len(self._sizes)]
        edges = [own[np.searchsorted(bins, cuts)] for bins, own in zip(self._bins, self._starts, strict=True)]
        return list(pairwise(np.transpose(edges)))

    def chunk(self, edges: tuple[Array, Array]) -> Array:
        return _in_order(
            np.concatenate([self._words[start:stop] for start, stop in zip(*edges, strict=True)])
        )[0]


def _in_order(words: Array) -> tuple[Array, Array]:
    """The runs by ascending value, and where each then starts."""
    keys, ordered = _keys(words), np.empty_like(words)
    keys.sort()
    return ordered, _rearrange(words, keys, ordered)


@kernel
def number_at(words: Array, at: int) -> int:
    """The one in two words: a run's ordered bits, or two words on, its cell."""
    return int(words[at]) * 0x10000 + int(words[at + 1])


@kernel
def end_of(words: Array, at: int) -> int:
    """Where the run that starts at `at` ends."""
    return at + HEAD + int(words[at + 4])


@kernel
def value_of(ordered: int) -> np.float32:
    bits = np.int32(ordered ^ _SIGN)
    return np.int32(bits ^ ((bits >> 31) & (_SIGN - 1))).view(np.float32)


@kernel
def _group(indptr: Array, genes: Array, bits: Array, factors: Array, cells: Array, words: Array) -> int:
    """Write each cell's runs, and return the number of words. A hash table finds the run of a value.

    Values are log-normalised by `factors`, if there are any.
    """
    longest = np.diff(indptr).max()
    shift = 32 - max(10, int(np.log2(2 * longest + 1)) + 1)
    last = np.uint32((1 << 32 - shift) - 1)
    values, sizes = np.zeros(last + 1, np.int32), np.zeros(last + 1, np.uint32)
    slots, used, done = np.empty(longest, np.uint32), np.empty(longest, np.uint32), 0
    for row, cell in enumerate(cells):
        own, own_genes, runs = bits[indptr[row] : indptr[row + 1]], genes[indptr[row] : indptr[row + 1]], 0
        for entry in range(len(own)):
            slot = np.uint32(np.uint32(own[entry] * 0x9E3779B1) >> shift)
            while values[slot] != own[entry] and sizes[slot]:
                slot = np.uint32((slot + 1) & last)
            if not sizes[slot]:
                values[slot], used[runs] = own[entry], slot
                runs += 1
            sizes[slot] += 1
            slots[entry] = slot
        for slot in used[:runs]:
            value, size = values[slot], sizes[slot]
            if len(factors):
                value = np.float32(log_value(np.int32(value).view(np.float32), factors[row])).view(np.int32)
            ordered = np.int64(value ^ ((value >> 31) & (_SIGN - 1))) + _SIGN
            words[done], words[done + 1] = ordered >> 16, ordered & 0xFFFF
            words[done + 2], words[done + 3], words[done + 4] = cell >> 16, cell & 0xFFFF, size
            sizes[slot] = done + HEAD  # from here on, where its next gene goes
            done += HEAD + size
        for entry in range(len(own)):
            words[sizes[slots[entry]]] = own_genes[entry]
            sizes[slots[entry]] += 1
        for slot in used[:runs]:
            sizes[slot] = 0
    return done


@kernel
def _keys(words: Array) -> Array:
    """For each run, its ordered bits above its start."""
    keys, count, at = np.empty(len(words) // HEAD, np.uint64), 0, 0
    while at < len(words):
        keys[count] = np.uint64(number_at(words, at)) << np.uint64(32) | np.uint64(at)
        count, at = count + 1, end_of(words, at)
    return keys[:count]


@kernel
def _rearrange(words: Array, keys: Array, ordered: Array) -> Array:
    starts, done = np.empty(len(keys), np.int64), 0
    for place, key in enumerate(keys):
        start = int(np.uint32(key))
        size = end_of(words, start) - start
        for at in range(size):
            ordered[np.uint64(done + at)] = words[np.uint64(start + at)]
        starts[place], done = done, done + size
    return starts


@kernel
def _look_up(words: Array, places: Array, values: Array) -> None:
    at, last = 0, np.uint32(len(places) - 1)
    while at < len(words):
        genes, cell = words[at + HEAD : end_of(words, at)], number_at(words, at + 2)
        for entry in range(len(genes)):
            place = places[min(np.uint32(genes[entry]), last)]
            if place >= 0:
                values[place, cell] = value_of(number_at(words, at))
        at = end_of(words, at)
