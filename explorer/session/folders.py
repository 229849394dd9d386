"""What the file picker lists."""

import os
from pathlib import Path

import pandas as pd
import psutil

from explorer.data.load import SUFFIXES
from explorer.errors import InputError
from explorer.session.access import Access

#: Not readable, but listed, since opening one says how to convert it.
_RECOGNISED = (".qs", ".qs2", ".h5seurat")


def _ways_out(folder: Path) -> dict[str, Path]:
    """The parent or, at the top of one of Windows' drives, the other drives."""
    if folder.parent != folder:
        return {"..": folder.parent}
    tops = (Path(partition.mountpoint) for partition in psutil.disk_partitions())
    return {top.drive: top for top in tops if top.drive not in ("", folder.drive)}


def listing(folder: Path, access: Access) -> pd.DataFrame:
    """The parent, then folders, then data files: name, path, folder (a flag) and bytes."""
    rows = [(name, path, True, 0) for name, path in _ways_out(folder).items() if access.permits(path)]
    try:
        with os.scandir(access.checked(str(folder))) as scan:
            entries = sorted(scan, key=lambda entry: (not entry.is_dir(), entry.name.casefold()))
        for entry in entries:
            data = entry.name.lower().endswith((*SUFFIXES, *_RECOGNISED))
            hidden = entry.name.startswith(".") or (
                entry.is_symlink() and not access.permits(Path(entry.path))
            )
            if not hidden and (entry.is_dir() or (data and entry.is_file())):
                rows.append(
                    (
                        entry.name,
                        Path(entry.path),
                        entry.is_dir() and not data,
                        entry.stat().st_size if entry.is_file() else 0,
                    )
                )
    except OSError as error:
        raise InputError(f"{folder} cannot be listed: {error.strerror}.") from None
    return pd.DataFrame(rows, columns=["name", "path", "folder", "bytes"])
