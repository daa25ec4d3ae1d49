"""Jobs on a Dask cluster. When a worker is lost, the scheduler gives its tasks to the others."""

import logging
import pickle
import secrets
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.deploy.cluster import Cluster

from tickboard.core.checks import quoted
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.play import isolation, shipping

CONNECT_SECONDS = 10

_TASK_SECONDS, _TASK_SECONDS_APART = 0.2, 5.0
"""Quick items are grouped into tasks of about this length, which outweighs the scheduler's cost,
or that of a new process."""
_TASKS_PER_THREAD = 2
_unpacking = threading.Lock()


class _Parcel(WorkerPlugin):
    """The scheduler hands a plugin once to each worker, to those that join or restart too."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed
        self._work: Callable[[Any], Any] | None = None

    def work(self, scratch: str) -> Callable[[Any], Any]:
        with _unpacking:
            if self._work is None:
                self._work = shipping.unpack(self.packed, scratch)
            return self._work


def run_on_cluster(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    deliver: Callable[[Any, Any], None],
    cluster: Any,
) -> None:
    parcel, name = _Parcel(shipping.pack(work)), f"tickboard-{secrets.token_hex(8)}"
    with _connected(cluster) as client:
        if not items:
            return
        if not _ask(client.nthreads):
            address = client.scheduler.address
            logging.getLogger("tickboard").warning("tickboard: waiting for workers at %s", address)
        try:
            _hand_out(client, parcel, name)
            waiting = deque(items)
            try:
                _run_tasks(client, name, waiting, deliver, apart=False)
            except KilledWorker:
                _run_tasks(client, name, waiting, deliver, apart=True)
        except KilledWorker:
            raise TickboardError("one job has brought down every worker that tried it") from None
        finally:
            with suppress(Exception):  # the scheduler may be gone, and the parcel with it
                if client.status == "running":
                    client.unregister_worker_plugin(name)


def _hand_out(client: Any, parcel: _Parcel, name: str) -> None:
    try:
        _ask(lambda: client.register_plugin(parcel, name=name))
    except TickboardError:
        raise
    except Exception as error:  # Dask passes on only the text of a worker's
        raise TickboardError(f"a worker lacks this version of Tickboard: {error}") from error


def _run_tasks(
    client: Any, name: str, waiting: deque[Any], deliver: Callable[[Any, Any], None], apart: bool
) -> None:
    """Whatever it raises, the items that are not done are back among the waiting."""
    running: Any = as_completed(loop=client.loop)
    groups: dict[Any, list[Any]] = {}
    group_size, aim = 1, _TASK_SECONDS_APART if apart else _TASK_SECONDS
    try:
        while waiting or groups:
            room = _TASKS_PER_THREAD * max(1, sum(_ask(client.nthreads).values()))
            while waiting and len(groups) < room:
                # The last groups shrink, so that the workers finish together.
                size = max(1, min(group_size, len(waiting) // room))
                group = [waiting.popleft() for _ in range(size)]
                task = client.submit(_run_group, name, pickle.dumps(group), apart, pure=False)
                groups[task] = group
                running.add(task)
            task = next(running)
            answer, group = _ask(partial(_result_of, task)), groups.pop(task)
            if answer is None:
                task.release()
                waiting.extendleft(reversed(group))
                continue
            results, seconds = answer
            for item, result in zip(group, results, strict=True):
                deliver(item, result)
            group_size = int(len(group) * aim / max(seconds, aim / 4))
    finally:
        for task, group in reversed(groups.items()):
            task.release()
            waiting.extendleft(reversed(group))


def _result_of(task: Any) -> Any:
    """None if it was lost with its worker. Dask would wait for it again, and can miss its end."""
    seconds = 1
    while task.done():
        with suppress(TimeoutError):
            return task.result(seconds)
        if task.status == "error":  # the work's own TimeoutError
            return task.result()
        seconds *= 2
    return None


@contextmanager
def _connected(cluster: Any) -> Iterator[Any]:
    """A client or a cluster of the caller's stays open."""
    if isinstance(cluster, Client | Cluster) and cluster.asynchronous:
        raise InvalidArgument("the cluster or client must not be an asynchronous one")
    if isinstance(cluster, Client):
        if cluster.status != "running":
            raise TickboardError(f"the Dask client is {cluster.status}")
        yield cluster
        return
    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str):
        raise InvalidArgument(
            f"the cluster must be an address, or Dask's Client or Cluster, not {quoted(cluster)}"
        )
    if not address.strip():
        raise InvalidArgument("the cluster's address is empty: give one like tcp://HOST:8786")
    try:
        target = address.strip() if cluster is address else cluster
        client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise TickboardError(
            f"can't reach a Dask scheduler at {quoted(address)}: {error}"
        ) from None
    with client:
        yield client


def _ask(question: Callable[[], Any]) -> Any:
    try:
        return question()
    except (CancelledError, OSError) as error:
        raise TickboardError(f"the cluster was lost: {error}") from error


def _run_group(name: str, group: bytes, apart: bool) -> tuple[list[Any], float]:
    worker: Any = get_worker()
    parcel, items = worker.plugins[name], pickle.loads(group)
    if apart:
        return isolation.run_apart(parcel.packed, items, worker.local_directory)
    work, began = parcel.work(worker.local_directory), time.perf_counter()
    return [work(item) for item in items], time.perf_counter() - began
