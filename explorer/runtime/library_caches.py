"""Giving numba and matplotlib a place for their caches where their own are read-only.

Otherwise numba fails at import, or on Windows hangs, and matplotlib lists the fonts again at every start.
The places are set in the environment, so that they hold for UMAP's kernels and in worker processes too.
"""

import os
from contextlib import suppress
from pathlib import Path

import numba
import platformdirs

from explorer.runtime.files import private_folder, staging


def place_library_caches() -> None:
    """Call it before any kernel is defined. A place that the user has set stays."""
    installed = (Path(module).with_name("__pycache__") for module in (__file__, numba.__file__))
    with suppress(OSError):  # with no folder of ours either, the libraries look for their own
        if "NUMBA_CACHE_DIR" not in os.environ and not all(map(_writable, installed)):
            os.environ["NUMBA_CACHE_DIR"] = str(private_folder("cache", "compiled"))
            numba.config.reload_config()
        if "MPLCONFIGDIR" not in os.environ and not _writable(platformdirs.user_cache_path()):
            os.environ["MPLCONFIGDIR"] = str(private_folder("cache", "matplotlib"))


def _writable(folder: Path) -> bool:
    """By trying, since on Windows `os.access` allows every folder."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with staging(folder):
            return True
    return False
