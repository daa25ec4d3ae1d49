"""Jobs on a Dask cluster. When a worker is lost, the scheduler gives its tasks to the others."""

import logging
import pickle
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import lru_cache
from typing import Any

from distributed import Client, KilledWorker, as_completed, get_worker

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.play import shipping

CONNECT_SECONDS = 10

_TASK_SECONDS = 0.2
"""Quick items are grouped into tasks of about this length, which outweighs the scheduler's cost."""
_TASKS_PER_THREAD = 2
_unpacking = threading.Lock()


def run_on_cluster(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    deliver: Callable[[Any, Any], None],
    address: str,
) -> None:
    parcel = shipping.pack(work)
    with _connect(address) as client:
        if items and not client.nthreads():
            logging.getLogger("tickboard").warning("tickboard: waiting for workers at %s", address)
        running: Any = as_completed(loop=client.loop)
        groups: dict[Any, Sequence[Any]] = {}
        sent, group_size = 0, 1
        while sent < len(items) or groups:
            room = _TASKS_PER_THREAD * max(1, _ask(lambda: sum(client.nthreads().values())))
            while sent < len(items) and len(groups) < room:
                # The last groups shrink, so that the workers finish together.
                group = items[sent : sent + max(1, min(group_size, (len(items) - sent) // room))]
                task = client.submit(_run_group, parcel, pickle.dumps(group), pure=False)
                groups[task], sent = group, sent + len(group)
                running.add(task)
            task = next(running)
            (results, seconds), group = _ask(task.result), groups.pop(task)
            for item, result in zip(group, results, strict=True):
                deliver(item, result)
            group_size = int(len(group) * _TASK_SECONDS / max(seconds, _TASK_SECONDS / 4))


def _connect(address: str) -> Client:
    if not address.strip():
        raise InvalidArgument("the cluster's address is empty: give one like tcp://HOST:8786")
    try:
        return Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise TickboardError(
            f"can't reach a Dask scheduler at {quoted(address)}: {error}"
        ) from None


def _ask(question: Callable[[], Any]) -> Any:
    try:
        return question()
    except KilledWorker:
        raise TickboardError("one job has brought down every worker that tried it") from None
    except (CancelledError, OSError) as error:
        raise TickboardError(f"the cluster was lost: {error}") from error


def _run_group(parcel: bytes, group: bytes) -> tuple[list[Any], float]:
    with _unpacking:
        work = _unpacked(parcel)
    began = time.perf_counter()
    return [work(item) for item in pickle.loads(group)], time.perf_counter() - began


@lru_cache(maxsize=4)
def _unpacked(parcel: bytes) -> Any:
    return shipping.unpack(parcel, get_worker().local_directory)
