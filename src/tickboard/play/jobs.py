"""Independent jobs, on local threads or on a cluster, with the same results either way."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from tickboard.core.errors import TickboardError
from tickboard.core.threads import check_threads, map_threads

if TYPE_CHECKING:
    from distributed import Client
    from distributed.deploy.cluster import Cluster

AnyCluster: TypeAlias = "str | Client | Cluster | None"
Item = TypeVar("Item")
Result = TypeVar("Result")

_stop: ContextVar[threading.Event | None] = ContextVar("stop", default=None)


class Cancelled(BaseException):
    """It ends a job whose result is no longer wanted. Like Ctrl-C, it is not an `Exception`."""


def run_jobs(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    deliver: Callable[[Item, Result], None],
    *,
    threads: int | None = 1,
    cluster: AnyCluster = None,
) -> None:
    """`deliver(item, work(item))` for every item: once each, one at a time, as they finish.

    `cluster` is a Dask scheduler's address, a client or a cluster. There `work`, the items and the
    results are pickled, and an item may be worked on twice, so `work` must depend on nothing else.
    """
    threads = check_threads(threads)
    if cluster is None:
        _run_on_threads(work, items, deliver, threads)
        return
    try:
        from tickboard.play.cluster import run_on_cluster
    except ImportError as error:
        raise TickboardError("a cluster needs Dask: install tickboard[cluster]") from error
    run_on_cluster(work, items, deliver, cluster)


@contextmanager
def cancellable(stop: threading.Event) -> Iterator[None]:
    """Make the block a job, whose result is no longer wanted once the event is set."""
    outer = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(outer)


def cancellation() -> threading.Event | None:
    """Within a job, the event that is set once its result is no longer wanted."""
    return _stop.get()


def is_cancelled() -> bool:
    """A long job asks this often, so that an error elsewhere or Ctrl-C ends it too."""
    return (stop := _stop.get()) is not None and stop.is_set()


def stop_if_cancelled() -> None:
    if is_cancelled():
        raise Cancelled


def _run_on_threads(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    deliver: Callable[[Item, Result], None],
    threads: int,
) -> None:
    stop, turn = threading.Event(), threading.Lock()

    def run(item: Item) -> None:
        try:
            with cancellable(stop):
                stop_if_cancelled()
                result = work(item)
            with turn:
                if not stop.is_set():
                    deliver(item, result)
        except Cancelled:
            pass
        except BaseException:
            stop.set()
            raise

    try:
        map_threads(run, items, threads)
    finally:
        with turn:
            stop.set()
