"""A job as bytes for another machine, with the user's Python files that it imports."""

import dis
import importlib.util
import io
import linecache
import pickle
import secrets
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

import tickboard
from tickboard.core.errors import InvalidArgument, TickboardError
from tickboard.core.files import MIB, make_folder, read_bytes, write_file

_MAX_SOURCE_BYTES = 64 * MIB
_NEVER_SENT = ("__main__", "__mp_main__", "tickboard")
_THIS_PROCESS = secrets.token_hex(8)


class _Source(NamedTuple):
    """A top-level module or package."""

    module: str
    path: str
    """Its file or folder."""
    texts: dict[str, bytes]
    """By path from the folder that holds it."""


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    """It notes the top-level module of every function and class that it meets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            self.modules.add((name or "").partition(".")[0])
        if isinstance(value, FunctionType) and value.__module__ == "__main__":
            self.modules.update(_imports_in(value.__code__))
        return super().reducer_override(value)


def pack(work: object) -> bytes:
    packer = _Packer(pickled := io.BytesIO())
    try:
        packer.dump(work)
    except (pickle.PicklingError, TypeError) as error:
        raise InvalidArgument(f"the work can't be sent to a cluster: {error}") from error
    sources = [tuple(source) for source in _sources(packer.modules)]
    return pickle.dumps((tickboard.__version__, _THIS_PROCESS, sources, pickled.getvalue()))


def unpack(parcel: bytes, scratch: str) -> Any:
    """What `pack` was given. Files that this machine lacks are written under `scratch`."""
    version, *contents = pickle.loads(parcel)
    if version != tickboard.__version__:
        raise TickboardError(f"a worker has Tickboard {tickboard.__version__}, not {version}")
    sender, sources, pickled = contents
    try:
        if sender != _THIS_PROCESS:  # whose workers, if they are threads, share its modules
            _finder().install([_Source(*source) for source in sources], scratch)
        return pickle.loads(pickled)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise TickboardError(f"a worker can't load the work: {cause}") from error


def _sources(names: set[str]) -> Iterator[_Source]:
    """Those of these modules, and of all that they import, that are the user's own."""
    waiting, seen = sorted(names), set(names)
    while waiting:
        if not (path := _own_path(name := waiting.pop())):
            continue
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
        texts = {
            file.relative_to(path.parent).as_posix(): read_bytes(file, _MAX_SOURCE_BYTES)
            for file in files
        }
        yield _Source(name, str(path), texts)
        for text in texts.values():
            with suppress(SyntaxError, ValueError):  # in a file that may never be imported
                found = set(_imports_in(compile(text, name, "exec", dont_inherit=True))) - seen
                waiting, seen = waiting + sorted(found), seen | found


def _imports_in(code: CodeType) -> Iterator[str]:
    if dis.opmap["IMPORT_NAME"] in code.co_code:  # `dis` is slow, and few functions import
        for instruction in dis.get_instructions(code):
            if instruction.opname == "IMPORT_NAME":
                yield instruction.argval.partition(".")[0]
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports_in(constant)


def _own_path(name: str) -> Path | None:
    """The file or folder of a top-level module that is pure Python, and not an installed one."""
    try:
        spec = importlib.util.find_spec(name) if name and name not in _NEVER_SENT else None
    except (ImportError, ValueError):
        return None
    places = list(spec.submodule_search_locations or [spec.origin or ""]) if spec else [""]
    path = Path(places[0]).resolve()
    if not places[0] or any(path.is_relative_to(home) for home in _homes()):
        return None
    if path.is_dir():
        is_compiled = any(file.name.endswith(tuple(EXTENSION_SUFFIXES)) for file in path.rglob("*"))
        return None if is_compiled else path
    return path if path.suffix == ".py" else None


@cache
def _homes() -> list[Path]:
    homes = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return [Path(home).resolve() for home in homes]


class _FreshLoader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        """Not from the bytecode cache, which misses an edit within the same second."""
        return compile(self.get_data(self.path), self.path, "exec", dont_inherit=True)


class _Finder:
    """On a worker, it finds the modules of the latest work before all others of their names."""

    def __init__(self) -> None:
        self._paths: dict[str, Path] = {}
        self._the_workers = set(sys.modules)

    def install(self, sources: list[_Source], scratch: str) -> None:
        """Forget all of the user's modules that earlier work has loaded: any may have changed."""
        paths = {source.module: _placed(source, scratch) for source in sources}
        tops = {name.partition(".")[0] for name in set(sys.modules) - self._the_workers}
        stale = {*paths, *self._paths, *filter(_own_path, tops - self._the_workers)}
        for name in list(sys.modules):
            if name.partition(".")[0] in stale:
                del sys.modules[name]
        self._paths = paths
        for folder in (str(Path(source.path).parent) for source in sources):
            if folder not in sys.path:  # for imports by a name that is worked out
                sys.path.append(folder)
        importlib.invalidate_caches()
        linecache.clearcache()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not (place := self._paths.get(name.partition(".")[0])):
            return None
        if "." in name or place.is_dir():
            spec = PathFinder.find_spec(name, path or [str(place.parent)])
        else:
            spec = importlib.util.spec_from_file_location(name, place)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FreshLoader(name, spec.loader.path)
        return spec


@cache
def _finder() -> _Finder:
    sys.meta_path.insert(0, finder := _Finder())
    return finder


def _placed(source: _Source, scratch: str) -> Path:
    """Its own place, where it finds the files beside it, if this machine has the same there."""
    path = Path(source.path)
    with suppress(TickboardError):
        here = {name: read_bytes(path.parent / name, _MAX_SOURCE_BYTES) for name in source.texts}
        if here == source.texts:
            return path
    folder = Path(tempfile.mkdtemp(dir=scratch))
    for name, text in source.texts.items():
        make_folder((folder / name).parent)
        write_file(folder / name, text)
    return folder / next(iter(source.texts)).partition("/")[0]
