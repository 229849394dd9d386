"""Getting the slow starters ready while the user looks at the first maps."""

import contextlib
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numba.core import event

from explorer.analysis.cluster import cluster
from explorer.analysis.umap_layout import warm_umap
from explorer.data.dataset import Dataset, Source
from explorer.data.expression import MatrixExpression
from explorer.io.matrices import in_memory
from explorer.plots.picture import Backdrop, Picture, Values, shade
from explorer.runtime.parallel import offload, offloader
from explorer.runtime.progress import Progress
from explorer.runtime.workers import WORKERS
from explorer.workflows.discovery.expression import SketchExpression

UMAP_STEP = "Starting UMAP, which compiles for some seconds after an install"


class Warmup(event.Listener):
    def __init__(self) -> None:
        self.compiling = 0  #: kernels that numba is compiling just now
        self._started = threading.Lock()
        self._umap = threading.Event()
        event.register("numba:compile", self)
        WORKERS.one_at_a_time(warm_umap.__module__)  # UMAP uses every core, and a second worker would be cold

    def on_start(self, _: Any) -> None:
        self.compiling += 1

    def on_end(self, _: Any) -> None:
        self.compiling -= 1

    @property
    def umap_warming(self) -> bool:
        return self._started.locked() and not self._umap.is_set()

    def start(self) -> None:
        """Once in a process."""
        if self._started.acquire(blocking=False):
            threading.Thread(target=self._warm, daemon=True).start()

    def wait_for_umap(self, progress: Progress) -> None:
        self.start()
        while not self._umap.wait(0.05):
            progress(UMAP_STEP, 0.0)

    def _warm(self) -> None:
        """Leave one worker warm for UMAP and another for clustering, and prepare markers and shading."""
        umap = threading.Thread(target=self._warm_umap, daemon=True)
        umap.start()
        umap.join(0.5)  # by now it has taken a worker
        _in_worker(cluster, np.random.default_rng(0).standard_normal((200, 5), dtype=np.float32))
        _warm_markers()
        _warm_shading()

    def _warm_umap(self) -> None:
        try:
            _in_worker(offload, warm_umap)
        finally:
            self._umap.set()


def _warm_markers() -> None:
    """Load SciPy's tests, and the kernels that colouring by a gene and ranking markers need."""
    counts = MatrixExpression(in_memory(np.eye(4, dtype=np.float32)), 4)
    cells, rows = pd.RangeIndex(4), np.arange(4)
    dataset = Dataset(Source(""), cells, cells, pd.DataFrame(index=cells), np.ones(4, bool), counts)
    with contextlib.suppress(RuntimeError):  # the process is exiting
        expression = SketchExpression.read(dataset, rows)
        expression.values(0), expression.markers(rows % 2)


def _warm_shading() -> None:
    """Datashader compiles in every process."""
    xy, values = np.zeros((1, 2), np.float32), Values("", np.zeros(1), 0, 1)
    with contextlib.suppress(RuntimeError):  # the process is exiting
        shade(Picture("", np.arange(1), xy, values, backdrop=Backdrop(xy, values)), pixels=2)


def _in_worker(function: Callable[..., object], *args: Any) -> None:
    offloader.set(partial(WORKERS.run, lambda: None))
    with contextlib.suppress(RuntimeError):  # the process is exiting, or the first real call will report it
        function(*args)


WARMUP = Warmup()
