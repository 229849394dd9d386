"""Where work runs: blocks on threads, and uninterruptible calls in a worker process.

Kernels are serial and release the GIL; Python hands them fixed blocks. So a result cannot depend on the
number of threads, numba's threading layer is never entered, and any thread may start a job.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, cast

import numba
from threadpoolctl import ThreadpoolController

from explorer.errors import Stopped
from explorer.runtime.library_caches import place_library_caches
from explorer.runtime.progress import Progress, silent

place_library_caches()


#: Follows NUMBA_NUM_THREADS, which defaults to the cores that this process may use.
THREADS: int = min(cast(Any, numba.config).NUMBA_NUM_THREADS, 16)

_local = threading.local()
_pool = ThreadPoolExecutor(THREADS, "blocks", initializer=lambda: setattr(_local, "pooled", True))
_blas_lock = threading.Lock()
_blas_users: list[Any] = []

#: The app sets this, for each job, to a function that runs a call in a worker process.
offloader: ContextVar[Callable[..., Any] | None] = ContextVar("offloader", default=None)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile on first use, with exact arithmetic, cached on disk and without the GIL."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def simd_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` whose sums may be reordered so that they vectorise. NaN and infinity still work."""
    flags = {"reassoc", "contract", "nsz"}
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=flags)(function))


def spans(count: int, size: int) -> list[tuple[int, int]]:
    """Cut `range(count)` into (start, stop) pairs of at most `size`."""
    return [(start, min(start + size, count)) for start in range(0, count, size)]


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is controlled too)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS on one thread, where its sums have a fixed order. Safe to nest and to overlap."""
    with _blas_lock:
        if not _blas_users:
            _blas_users.append(_blas().limit(limits=1, user_api="blas"))
            _give_up_blas()
        else:
            _blas_users.append(_blas_users[0])
    try:
        yield
    finally:
        with _blas_lock:
            limit = _blas_users.pop()
            if not _blas_users:
                limit.restore_original_limits()
                _give_up_blas()


def _give_up_blas() -> None:
    """Once a thread has set a limit, threadpoolctl 3.8 ignores all others until that one leaves a `with`."""
    with _blas().limit(limits=None):
        pass


@contextmanager
def this_thread_alone() -> Iterator[None]:
    """Run blocks here, as the pool's own threads do."""
    before, _local.pooled = getattr(_local, "pooled", False), True
    try:
        yield
    finally:
        _local.pooled = before


def map_blocks[T, R](
    function: Callable[[T], R], blocks: Sequence[T], progress: Progress = silent, step: str = ""
) -> Iterator[R]:
    """Yield `function(block)` in order, computed on all threads and never far ahead of the consumer."""
    pending: deque[Future[R]] = deque()
    inline = len(blocks) == 1 or getattr(_local, "pooled", False)
    with serial_blas():
        try:
            for done, block in enumerate(blocks):
                progress(step, done / len(blocks))
                if inline:
                    yield function(block)
                    continue
                ahead = blocks[done + len(pending) : done + 2 * THREADS]
                pending.extend(_pool.submit(function, later) for later in ahead)
                yield pending.popleft().result()
        finally:
            wait([future for future in pending if not future.cancel()])


def run_blocks[T](
    function: Callable[[T], object], blocks: Sequence[T], progress: Progress = silent, step: str = ""
) -> None:
    """`map_blocks` for functions that write their results in place."""
    deque(map_blocks(function, blocks, progress, step), maxlen=0)


@contextmanager
def meanwhile(*works: Callable[[Progress], object]) -> Iterator[None]:
    """Give a head start to work that remembers its results. Whatever is not done at the end is stopped.

    An error is dropped here, since it comes up again for whoever asks for that result.
    """
    over = threading.Event()

    def progress(*_: object) -> None:
        if over.is_set():
            raise Stopped

    with ThreadPoolExecutor(len(works), "meanwhile") as threads:
        try:
            for work in works:
                threads.submit(copy_context().run, work, progress)
            yield
        finally:
            over.set()


def offload[R](function: Callable[..., R], *args: Any) -> R:
    """Call a module-level function that holds the GIL or cannot be stopped.

    In the app it runs in a warm worker process that Stop kills; elsewhere it runs here.
    """
    elsewhere = offloader.get()
    return function(*args) if elsewhere is None else cast(R, elsewhere(function, *args))
