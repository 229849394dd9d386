"""The progress bar of a call from Python: a widget in a notebook that has them, and otherwise text."""

import sys
import threading
import warnings
from typing import Any

#: A call that ends sooner shows nothing.
DELAY_SECONDS = 2.0

# A notebook without ipywidgets gets the bar as text, which is no cause for a warning.
warnings.filterwarnings("ignore", "IProgress not found")


def _is_watched() -> bool:
    """In a terminal or a notebook. A log file would get every frame of the bar."""
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


class Bar:
    """A `Progress` for a `with` block. A timer opens it, since a long step may report only once."""

    def __init__(self) -> None:
        self._step, self._done, self._lock = "", 0.0, threading.Lock()
        self._shown: Any = None
        self._timer = threading.Timer(DELAY_SECONDS, self._open)

    def __enter__(self) -> Bar:
        self._timer.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        if self._shown is not None:
            self(*(("Done", 1) if error is None else ("Stopped", self._done)))
            self._shown.close()

    def __call__(self, step: str, done: float) -> None:
        with self._lock:
            renamed, self._step, self._done = step != self._step, step, done
            if self._shown is not None:
                self._shown.update(done - self._shown.n)
                if renamed:
                    self._shown.set_description_str(step)

    def _open(self) -> None:
        if not _is_watched():
            return
        from tqdm.auto import tqdm

        layout = "{desc} {percentage:3.0f}%|{bar}|"
        with self._lock:
            self._shown = tqdm(
                desc=self._step or "Working",
                initial=self._done,
                total=1,
                miniters=0,
                bar_format=layout,
            )
