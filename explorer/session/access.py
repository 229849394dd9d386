"""Which files a page may open, and where its uploads go."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import h5py

from explorer.data.load import absolute
from explorer.errors import InputError
from explorer.io.formats import Request, recognise
from explorer.io.hdf5_checks import linked_elsewhere
from explorer.io.stamps import explained
from explorer.runtime.files import private_folder
from explorer.study.settings import DataSettings

UPLOAD_LIMIT = 20 * 10**9
UPLOAD_DAYS = 30


@dataclass(frozen=True)
class Access:
    """Uploads and everything in or below `allowed`. None allows all that the user may read."""

    allowed: tuple[Path, ...] | None = None

    def permits(self, path: Path) -> bool:
        if self.allowed is None:
            return True
        roots = (*self.allowed, private_folder("state", "uploads"))
        return any(path.resolve().is_relative_to(root.resolve()) for root in roots)

    def checked(self, text: str | Path) -> Path:
        """A typed path, made absolute in the way that opening it will."""
        try:
            path = absolute(text)
            permitted = self.permits(path)
        except RuntimeError, ValueError, OSError:
            raise InputError(f"{text!r} is not a path. Check it for typing errors.") from None
        if not permitted:
            raise InputError(
                f"{text} is outside the folder that this server was started in. Upload it, "
                "or start the app with `sketch-explorer serve`, which opens any of your files."
            )
        return path

    def check(self, settings: DataSettings) -> None:
        """Refuse data if reading it would open any file that is not allowed, through a link of any kind."""
        paths = [self.checked(text) for text in settings.paths]
        if settings.options.label_table:
            self.checked(settings.options.label_table)
        if self.allowed is None:
            return
        for path in paths:
            # A matrix that the server was started with needs the files beside it.
            is_named = path.is_file() and path in map(absolute, self.allowed)
            wider = Access((*self.allowed, path.parent)) if is_named else self
            with explained(path.name):
                for matrix in {settings.options.matrix, None}:  # the default one identifies the cells
                    stamps, _ = recognise(path, Request(matrix=matrix), wider.checked)
                if [stamp.path for stamp in stamps] == [path]:
                    _check_self_contained(path)

    def permits_data(self, settings: DataSettings) -> bool:
        return all(
            self.permits(absolute(path)) for path in (*settings.paths, settings.options.label_table) if path
        )


def _check_self_contained(path: Path) -> None:
    """HDF5 looks for another file in several places, so there is no telling which one it would read."""
    if h5py.is_hdf5(path):
        with h5py.File(path) as file:
            if key := linked_elsewhere(file, path.name):
                raise InputError(
                    f"{key} in {path.name} is kept in another file, which may be outside the folder that "
                    "this server was started in. Write it again as one file, or start the app with "
                    "`sketch-explorer serve`, which opens any of your files."
                )


def upload_folder(size: int) -> Path:
    """A new private folder for an upload of `size` bytes. Makes room by deleting old uploads."""
    if size > UPLOAD_LIMIT:
        raise InputError(f"Uploads are limited to {UPLOAD_LIMIT // 10**9} GB. Open the file by its path.")
    root = private_folder("state", "uploads")
    for old in root.iterdir():
        if time.time() - old.stat().st_mtime > UPLOAD_DAYS * 86_400:
            shutil.rmtree(old, ignore_errors=True)
    if size > shutil.disk_usage(root).free:
        raise InputError("The server's disk has no room for this upload. Open the file by its path.")
    return Path(tempfile.mkdtemp(dir=root))
