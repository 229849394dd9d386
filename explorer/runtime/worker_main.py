"""What a worker process runs: answer calls from standard input until the parent goes."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import suppress

import psutil


def _end_with(parent: int) -> None:
    """`os.getppid` would not do: on Windows it names a launcher, and goes on naming it after it has ended."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    # numba and tqdm make semaphores. Python's tracker frees those of a killed worker, and would complain.
    os.environ["PYTHONWARNINGS"] = "ignore::UserWarning:multiprocessing.resource_tracker"
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not mix with the answers
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, args = pickle.load(sys.stdin.buffer)
        try:
            answer = (False, function(*args))
        except Exception as error:
            answer = (True, error)
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


if __name__ == "__main__":
    main()
