"""Telling the user how to get a library that is not installed by default."""

import sys
from importlib.util import find_spec


def missing(title: str, module: str, requirement: str, compiled: bool = False) -> str | None:
    """How to install it, or None if it is there. The Python is named, since `pip` alone may be another's."""
    if find_spec(module):
        return None
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    needs = ", and needs a C++ compiler" if compiled else ""
    return (
        f'{title} is not installed{needs}. Run {python} -m pip install "{requirement}" and start again. '
        f'If you start with uvx, put --with "{requirement}" after uvx instead.'
    )
