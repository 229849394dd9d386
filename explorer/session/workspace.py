"""The workspace file: gzip-compressed JSON that holds a tab's choices, its sketches' cells and the names."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, is_dataclass, replace
from pathlib import Path, PurePath
from typing import Any

import msgspec
import numpy as np

from explorer.data.dataset import distinct_names
from explorer.data.palette import hex_color
from explorer.errors import InputError
from explorer.runtime.files import whole
from explorer.samplers.registry import sampler_named
from explorer.session.access import Access
from explorer.session.choices import Choices, read, written
from explorer.session.identity import Identity
from explorer.session.version1 import upgraded
from explorer.study.annotation import Annotation
from explorer.study.settings import DataSettings, RowSet

FORMAT = "sketch-explorer workspace"
VERSION = 3
SUFFIX = ".sketchwork"
LARGEST = 1 << 30  #: bytes, once unpacked

#: The schema of the file's "settings": each key, and where its value belongs among the choices. A key that
#: is absent takes its default. Any other change to the keys or their values needs a new version.
SETTINGS = {
    **{key: key for key in ("data", "outer", "size", "seed", "left", "right", "within", "shares", "keep")},
    **{key: key for key in ("analysis", "colour", "highlight", "lassoed", "boxes", "discover", "export")},
    **{key: key for key in ("tab", "folder", "to_simulate", "shares_chart", "advanced", "dark")},
    "split": "split",
    "sketches": "restored",
    "benchmark": "sweep",
    "by_sample": "by_sample",
    "previewed_cutoffs": "cutoffs",
    "integration_form": "integrating",
    "last_integration": "integration",
}


class Name(msgspec.Struct, frozen=True):
    """A later name takes its cells from an earlier one."""

    text: str
    color: str
    cells: RowSet


class _File(msgspec.Struct):
    identity: Identity
    settings: dict[str, Any]
    names: tuple[Name, ...] = ()
    records: tuple[str, ...] = ()
    format: str = FORMAT
    version: int = VERSION


@dataclass(frozen=True)
class Workspace:
    identity: Identity
    choices: Choices
    names: tuple[Name, ...] = ()  #: in a file that the user takes elsewhere
    records: tuple[str, ...] = ()  #: in an autosave: the records that hold its data's names

    def annotation(self, n_cells: int) -> Annotation:
        codes = np.full(n_cells, -1, np.int32)
        for code, name in enumerate(self.names):
            codes[name.cells.rows] = code
        colors = {name.text: name.color for name in reversed(self.names)}
        return Annotation.of(codes, [name.text for name in self.names], colors)

    def shareable(self, names: Annotation) -> Workspace:
        """With the names in it, and with only as much of each path as tells the files apart."""
        data = self.choices.data
        short = dict(zip(data.paths, distinct_names(data.paths), strict=True))
        data = _moved(data, lambda path: short.get(path, Path(path).name))
        held = (Name(text, color, RowSet.of(names.rows(text))) for text, color in names.color_of.items())
        return Workspace(self.identity, replace(self.choices, data=data, folder=""), tuple(held))

    def located(self, present: DataSettings, open_now: Identity | None, access: Access) -> DataSettings:
        """Its data settings, on the open data if that has its cells, or else on files of its names that are
        near the open ones or here. A label table that is not found is left out."""
        data, table = self.choices.data, self.choices.data.options.label_table
        known = [Path(path) for path in (*present.paths, present.options.label_table) if path]
        folders = [*(folder for path in known for folder in path.parents[:3]), Path.cwd()]

        def find(name: str) -> str | None:
            tail = PurePath(*(part for part in PurePath(name).parts[-3:] if part.strip("./\\")))
            near = (
                *(path for path in known if path.name == str(tail)),
                *(folder / tail for folder in folders),
            )
            return next((str(path) for path in near if access.permits(path) and path.exists()), None)

        data = written(data, {"options.label_table": table and find(table)})
        if open_now and open_now.is_that_of(self.identity):
            return replace(data, paths=present.paths, simulated=present.simulated)
        if missing := [name for name in data.paths if find(name) is None]:
            raise InputError(
                f"This workspace belongs to {', '.join(missing)}. Open that first, and then the workspace."
            )
        return replace(data, paths=tuple(find(name) or name for name in data.paths))


def _moved(data: DataSettings, move: Callable[[str], str]) -> DataSettings:
    table = data.options.label_table
    return written(
        data, {"paths": tuple(map(move, data.paths)), "options.label_table": table and move(table)}
    )


def write_workspace(work: Workspace, path: Path) -> None:
    settings = {key: read(work.choices, name) for key, name in SETTINGS.items()}
    text = msgspec.json.encode(_File(work.identity, settings, work.names, work.records))
    with whole(path) as partial:
        partial.write_bytes(gzip.compress(text, compresslevel=3, mtime=0))


def read_workspaces(path: Path) -> list[Workspace]:
    """The file's work. An autosave of version 1 adds the names of each other data set that it knew."""
    try:
        with gzip.open(path) as file:
            content = msgspec.json.decode(file.read(LARGEST), type=dict)
        if content["format"] == FORMAT and content["version"] > VERSION:
            raise NotImplementedError
        works = [_checked(each) for each in (upgraded(content) if content["version"] == 1 else [content])]
        return works if content["version"] == VERSION else list(map(_in_plain_space, works))
    except NotImplementedError:
        raise InputError(f"{path.name} was saved by a newer Sketch Explorer. Upgrade to open it.") from None
    except (
        gzip.BadGzipFile,
        EOFError,
        zlib.error,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        raise InputError(f"{path.name} is not a workspace, or is damaged ({error}).") from None
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None


def _in_plain_space(work: Workspace) -> Workspace:
    """Up to version 2, the recipe "auto" did not even out the components."""

    def plain(step: Any) -> Any:
        return replace(step, recipe="plain") if step and step.recipe == "auto" else step

    chosen = work.choices
    return replace(
        work, choices=replace(chosen, data=plain(chosen.data), outer=tuple(map(plain, chosen.outer)))
    )


def _checked(content: dict[str, Any]) -> Workspace:
    file = msgspec.convert(content, _File)
    chosen = msgspec.convert(
        {SETTINGS[key]: file.settings[key] for key in SETTINGS & file.settings.keys()}, Choices
    )
    if chosen.tab == "Discover" and "view" not in file.settings.get("discover", {}):
        chosen = written(chosen, {"discover.view": "Clusters"})  # all that Discover had when this was saved
    for side in (chosen.left, chosen.right):
        chosen.sketch(side, 1)
    for method in chosen.sweep.methods:
        sampler_named(method)
    if not {chosen.discover.side, chosen.export.side} <= {0, 1}:
        raise ValueError("there are only two sides")
    for cells in (*_row_sets(chosen), *(name.cells for name in file.names)):
        if len(cells) and not 0 <= cells.rows.min() <= cells.rows.max() < file.identity.n_cells:
            raise ValueError("it lists rows that its data does not have")
    if not all(hex_color(name.color) == name.color for name in file.names):
        raise ValueError("a name has no colour")
    return Workspace(file.identity, chosen, file.names, file.records)


def _row_sets(value: Any) -> Iterator[RowSet]:
    if isinstance(value, RowSet):
        yield value
    elif isinstance(value, tuple) or is_dataclass(value):
        for part in value if isinstance(value, tuple) else vars(value).values():
            yield from _row_sets(part)
