"""A job as bytes for another machine, with those of the user's Python files that it names."""

import io
import pickle
import site
import sys
import sysconfig
import tempfile
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

import tickboard
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.files import MIB, read_bytes, write_file
from tickboard.core.usercode import import_file

_MAX_SOURCE_BYTES = 64 * MIB


class _Source(NamedTuple):
    module: str
    path: str
    text: bytes


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes the top-level module of every function and class that it meets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            self.modules.add((name or "").partition(".")[0])
        return super().reducer_override(value)


def pack(work: object) -> bytes:
    packer = _Packer(pickled := io.BytesIO())
    try:
        packer.dump(work)
    except (pickle.PicklingError, TypeError) as error:
        raise InvalidArgument(f"the work can't be sent to a cluster: {error}") from error
    files = {name: path for name in sorted(packer.modules) if (path := _own_file(name))}
    sources = [
        tuple(_Source(name, str(path), read_bytes(path, _MAX_SOURCE_BYTES)))
        for name, path in files.items()
    ]
    return pickle.dumps((tickboard.__version__, sources, pickled.getvalue()))


def unpack(parcel: bytes, scratch: str) -> Any:
    """What `pack` was given. Files that this machine lacks are written under `scratch`."""
    version, sources, pickled = pickle.loads(parcel)
    if version != tickboard.__version__:
        raise TickboardError(f"a worker has Tickboard {tickboard.__version__}, not {version}")
    try:
        for source in sources:
            _install(_Source(*source), scratch)
        return pickle.loads(pickled)
    except (ImportError, TickboardError) as error:
        raise TickboardError(f"a worker can't load the work: {error}") from error


def _own_file(module: str) -> Path | None:
    """The file of a module that is the user's own, rather than an installed one."""
    file = getattr(sys.modules.get(module), "__file__", None)
    if module in ("__main__", "tickboard") or not file or not file.endswith(".py"):
        return None
    path = Path(file).resolve()
    homes = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return None if any(path.is_relative_to(Path(home).resolve()) for home in homes) else path


def _install(source: _Source, scratch: str) -> None:
    path = Path(source.path)
    if path.name == "__init__.py":  # a package isn't sent, but the disk may be shared
        if str(path.parent.parent) not in sys.path:
            sys.path.append(str(path.parent.parent))
        return
    # In its own place a file finds its neighbours too.
    if not path.is_file() or read_bytes(path, _MAX_SOURCE_BYTES) != source.text:
        path = Path(tempfile.mkdtemp(dir=scratch), path.name)
        write_file(path, source.text)
    for name in (source.module, path.stem):  # an earlier run's version of it
        if name == source.module or _own_file(name) == path:
            sys.modules.pop(name, None)
    sys.modules[source.module] = import_file(path)
