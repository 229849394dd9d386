"""umap-learn's own source files, loaded so that only the kernels that are called get compiled.

`import umap` compiles every optimiser, and pynndescent's searches: over half a minute after an install.
Here the same files run under other module names, with their own `import` statement. Nothing global is
changed, so a program that also imports umap-learn or scanpy gets the ordinary ones.
"""

import builtins
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import PathFinder
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numba

_NAME = "explorer_lazy_umap"


def _njit(first: Any = None, **options: Any) -> Any:
    """`numba.njit` without its signature, which would compile at once.

    A parallel kernel takes several times as long to compile, which pays only for the epochs.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ += "_lazy"  # names its cache files, which umap-learn's own must not share
        parallel = options.get("parallel", False) and "epoch_momentum" in function.__name__
        chosen: dict[str, Any] = options | {"parallel": parallel}
        return numba.njit(**chosen)(function)

    return decorate(first) if callable(first) else decorate


def _module(name: str, **contents: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(contents)
    return module


_PACKAGE = _module(_NAME)
_REPLACED = {
    "numba": _module("numba", **vars(numba) | {"njit": _njit}),
    # Only umap-learn's neighbour search uses these, and the neighbours are found already.
    "pynndescent": _module("pynndescent", NNDescent=None),
    "pynndescent.distances": _module("distances", named_distances={}),
    "pynndescent.sparse": _module("sparse", sparse_named_distances={}),
}


def _import(
    name: str, scope: Any = None, local: Any = None, names: Sequence[str] = (), level: int = 0
) -> Any:
    if name.startswith("umap."):
        module = umap_module(name.removeprefix("umap."))
        return module if names else _PACKAGE
    return _REPLACED.get(name) or __import__(name, scope, local, names, level)


def umap_module(name: str) -> Any:
    """The module `umap.NAME`. Call it from one thread at a time."""
    if not hasattr(_PACKAGE, name):
        package: Any = find_spec("umap")
        source: Any = PathFinder.find_spec(name, package.submodule_search_locations)
        module = _module(f"{_NAME}.{name}", __builtins__=vars(builtins) | {"__import__": _import})
        sys.modules[module.__name__] = module  # where numba looks for it, to load a cached kernel
        exec(source.loader.get_code(name), vars(module))
        setattr(_PACKAGE, name, module)
    return getattr(_PACKAGE, name)
