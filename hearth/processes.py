"""For a process that Hearth started."""

import multiprocessing
import os
import threading


def end_with_parent() -> None:
    """An orphan would work on for nobody, and hold its parent's pipes open."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
