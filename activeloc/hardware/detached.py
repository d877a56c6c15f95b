"""The loop on a thread of its own, so that nothing which watches it can hold it up."""

import gc
import logging
import sys
from collections.abc import Generator, Iterable
from queue import SimpleQueue
from threading import Event, Thread

from activeloc.loop import Tick

BACKLOG_TICKS = 1000
SWITCH_INTERVAL_S = 0.0005
"""How long another thread may keep the loop from the interpreter. Python's own is 5 ms."""

log = logging.getLogger(__name__)


def detached(live: Iterable[Tick]) -> Generator[Tick]:
    """The same ticks and exceptions. A consumer that falls ten seconds behind misses some."""
    backlog: SimpleQueue[Tick | Exception | None] = SimpleQueue()
    stop, missed = Event(), Event()

    def produce() -> None:
        try:
            for tick in live:
                if stop.is_set():
                    break
                if backlog.qsize() < BACKLOG_TICKS:
                    backlog.put(tick)
                else:
                    missed.set()
            backlog.put(None)
        except Exception as error:
            backlog.put(error)

    usual_interval_s = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()  # a full collection of all that has been imported would pause the loop
    thread = Thread(target=produce, name="loop", daemon=True)
    thread.start()
    try:
        while (item := backlog.get()) is not None:
            if isinstance(item, Exception):
                raise item
            if missed.is_set() and backlog.qsize() < BACKLOG_TICKS / 2:
                missed.clear()
                log.warning("the outputs fell behind and have a gap; the head went on")
            yield item
    finally:
        stop.set()
        thread.join()
        gc.unfreeze()
        sys.setswitchinterval(usual_interval_s)
