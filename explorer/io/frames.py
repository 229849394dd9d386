"""AnnData's tables in HDF5 or zarr, a column at a time, so that one odd column does not refuse a file."""

from typing import Any

import h5py
import numpy as np
import pandas as pd

from explorer.arrays import Array


class UnknownEncoding(Exception):
    """An element is stored in a way that this version does not know. The argument names the way."""


def is_group(node: Any) -> bool:
    return not hasattr(node, "dtype")


def attribute(node: Any, name: str) -> Any:
    """An attribute, with text as `str` however it was stored. None if it is absent."""
    value = node.attrs.get(name)
    if isinstance(value, np.ndarray) and value.shape == (1,):
        value = value[0]
    return value.decode() if isinstance(value, bytes) else value


def decoded(values: Array) -> Array:
    """Text of any kind as Python strings, and numbers in this machine's byte order."""
    if values.dtype.kind in "SO":
        items = values.ravel().tolist()
        text = list(map(bytes.decode, items)) if items and isinstance(items[0], bytes) else items
        return np.array(text, dtype=object).reshape(values.shape)
    if values.dtype.kind in "UT":
        return values.astype(object)
    return values.astype(values.dtype.newbyteorder("="), copy=False)


def read_array(node: Any) -> Array:
    return decoded(np.asarray(node[...]))


def read_frame(node: Any, uns: Any, notes: list[str]) -> pd.DataFrame:
    """A table. Columns of an unknown encoding are left out and reported in `notes`."""
    if not is_group(node):
        return _record_frame(node[...], uns, notes)
    index_key = attribute(node, "_index")
    if index_key is None:
        raise UnknownEncoding(attribute(node, "encoding-type") or "a table without an index")
    columns = {}
    names = decoded(np.atleast_1d(node.attrs.get("column-order", [])))
    for name in (name for name in names if name != "_index" or name != index_key):
        try:
            columns[name] = _column(node[name], node)
        except UnknownEncoding as error:
            notes.append(f"The column {name} has an unknown encoding ({error}) and was not read.")
    index = _index(_column(node[index_key], node), None if index_key == "_index" else index_key)
    return pd.DataFrame(columns, index=index, copy=False)


def _index(values: Any, name: str | None) -> pd.Index:
    values = np.asarray(values, dtype=object)
    if pd.api.types.infer_dtype(values, skipna=False) != "string":
        values = np.array([str(value) for value in values], dtype=object)
    return pd.Index(values, dtype=object, name=name)


def _column(node: Any, table: Any) -> Any:
    from anndata.io import read_elem

    encoding = attribute(node, "encoding-type")
    if not is_group(node) and (len(node.shape) != 1 or node.dtype.names):
        raise UnknownEncoding("several values for each row")
    if encoding == "categorical":
        return _categorical(node["codes"][...], _column(node["categories"], node), attribute(node, "ordered"))
    if (link := attribute(node, "categories")) is not None:  # anndata 0.7
        levels = table.file[link] if isinstance(link, h5py.Reference) else table[link]
        return _categorical(node[...], read_array(levels), attribute(levels, "ordered"))
    if encoding is None and not is_group(node):
        levels = table.get(f"__categories/{node.name.rpartition('/')[2]}")
        if levels is not None and node.dtype.kind in "iu":  # Seurat's converter writes no link to them
            return _categorical(node[...], read_array(levels), attribute(levels, "ordered"))
        return read_array(node)
    if not str(encoding).startswith(("array", "string-array", "nullable-")):
        raise UnknownEncoding(encoding)
    values: Any = read_elem(node)
    if isinstance(values.dtype, pd.StringDtype):
        values = values.to_numpy(object, na_value=None)
        return pd.Categorical(values) if pd.isna(values).any() else values
    return decoded(values) if isinstance(values, np.ndarray) else values


def _categorical(codes: Array, levels: Any, ordered: Any) -> pd.Categorical:
    """Other writers repeat a level or store a missing one, which pandas refuses."""
    if len(codes) and codes.max() >= len(levels):
        raise UnknownEncoding("codes beyond its categories")
    merged, distinct = pd.factorize(levels)
    return pd.Categorical.from_codes(np.append(merged, -1)[codes], distinct, ordered=bool(ordered))


def _record_frame(records: Array, uns: Any, notes: list[str]) -> pd.DataFrame:
    """Before version 0.7 a table was one array of records, and its levels were in `uns`."""
    index, *names = records.dtype.names or ()
    columns: dict[str, Any] = {name: decoded(records[name]) for name in names if records[name].ndim == 1}
    notes += [
        f"The column {name} has several values a row and was not read."
        for name in names
        if name not in columns
    ]
    for name, codes in columns.items():
        if f"{name}_categories" in uns and codes.dtype.kind == "i":
            columns[name] = _categorical(codes, read_array(uns[f"{name}_categories"]).ravel(), False)
    return pd.DataFrame(columns, index=_index(decoded(records[index]), None))
