"""Importing users' files and modules, and placing their errors."""

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

from tickboard.core.checks import quoted, unknown_name
from tickboard.core.errors import FilePath, InvalidArgument, TickboardError

_user_files: set[Path] = set()


def import_object(spec: str) -> Any:
    """The object that `FILE.py:name` or `module:name` names. This runs the user's code."""
    source, _, name = spec.rpartition(":")
    if source.endswith(".py"):
        module = import_file(source)
    else:
        try:
            module = importlib.import_module(source)
        except TickboardError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InvalidArgument(f"can't import {quoted(source)}: {cause}") from error
    if not hasattr(module, name):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise InvalidArgument(unknown_name("name", name, public), file=source)
    return getattr(module, name)


def import_file(file: FilePath) -> Any:
    """A user's Python file as a module, run only once, with its neighbours importable."""
    path = Path(file).resolve()
    if not path.is_file() or path.suffix != ".py":
        raise InvalidArgument("there is no such Python file", file=file)
    name = path.stem
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == str(path):
            return sys.modules[name]
        name += "_"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _user_files.add(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        # Not through the loader, whose bytecode cache misses an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        del sys.modules[name]
        if isinstance(error, TickboardError):
            raise
        raise user_code_error(error, path) from error
    return module


def user_code_error(error: Exception, path: Path) -> TickboardError:
    """An exception from a user's file, placed at the last line of that file that ran."""
    line, reason = None, str(error)
    if isinstance(error, SyntaxError) and error.filename == str(path):
        line, reason = error.lineno, error.msg
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == str(path):
            line = trace.tb_lineno
        trace = trace.tb_next
    return TickboardError(f"{type(error).__name__}: {reason}", file=path, line=line)


def blame_user_code(error: Exception) -> TickboardError | None:
    """`user_code_error`, if the exception came through a file that `import_file` ran."""
    placed = (user_code_error(error, path) for path in sorted(_user_files))
    return next((found for found in placed if found.line), None)
