"""What the table keeps in the user's data folder: replays, solved levels and rooms."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import platformdirs
from xxhash import xxh3_64_hexdigest

from tickboard.core import container
from tickboard.core.checks import quoted
from tickboard.core.errors import FormatError, TickboardError
from tickboard.core.files import MIB, make_folder, read_bytes, write_file
from tickboard.core.replay import Recording
from tickboard.web.kept import KeptRooms
from tickboard.web.limits import Limits, Refusal

_PROGRESS_VERSION = 1
_MAX_PROGRESS_BYTES = 256 * MIB
_LEVEL_NAME = re.compile(r"^[ \t]*(?:name|title):[ \t]*(.+)", re.IGNORECASE | re.MULTILINE)


class Progress(msgspec.Struct):
    version: int
    solved: dict[str, dict[str, int]] = {}
    """By game and level, the lowest cost of a solution: signposts, or moves."""


def data_folder() -> Path:
    return Path(os.environ.get("TICKBOARD_DATA_DIR") or platformdirs.user_data_dir("tickboard"))


class Store:
    """Its methods read and write files, so they belong on a worker."""

    def __init__(self, folder: Path, limits: Limits) -> None:
        self.replay_folder = folder / "replays"
        self.rooms = KeptRooms(folder / "rooms")
        self._progress_file = folder / "progress.json"
        self._limits, self._lock = limits, threading.Lock()

    def save_replay(self, game: str, data: bytes) -> str:
        """The same replay is never saved twice."""
        ending = f"-{xxh3_64_hexdigest(data)[:12]}.replay"
        for file in self.replay_folder.glob(f"*{ending}"):
            return file.name
        name = f"{re.sub(r'[^A-Za-z0-9_]+', '-', game)}-{time.strftime('%Y%m%d-%H%M%S')}{ending}"
        _write(self.replay_folder / name, data)
        return name

    def replays(self) -> list[dict[str, Any]]:
        """The newest first."""
        dated = sorted(self._files(), reverse=True)[: self._limits.listed_replays]
        limit = self._limits.saved_replay_bytes
        return [
            {"file": name, "time": when, **_summary(path, when, limit)}
            for when, name, path in dated
        ]

    def read_replay(self, name: str) -> bytes:
        for _, listed, path in self._files():  # the name is only compared, never made into a path
            if listed == name:
                return read_bytes(path, self._limits.saved_replay_bytes)
        raise Refusal(f"there is no replay called {quoted(name)}", 404)

    def solved(self, game: str) -> dict[str, int]:
        return self._progress().solved.get(game, {})

    def note_solved(self, game: str, level: str, cost: int) -> None:
        with self._lock:
            progress = self._progress()
            best = progress.solved.setdefault(game, {})
            best[level] = min(cost, best.get(level, cost))
            _write(self._progress_file, msgspec.json.format(msgspec.json.encode(progress)))

    def _files(self) -> Iterator[tuple[float, str, Path]]:
        """When each replay was last changed, its name as valid text, and its path."""
        try:
            paths = list(self.replay_folder.iterdir())
        except FileNotFoundError:
            return
        except OSError as error:
            reason = f"can't read it: {error.strerror}"
            raise TickboardError(reason, file=self.replay_folder) from error
        for path in paths:
            with suppress(OSError):  # it has just been removed, or is a broken link
                if path.suffix.lower() == ".replay" and path.is_file():
                    name = os.fsencode(path.name).decode(errors="backslashreplace")
                    yield path.stat().st_mtime, name, path

    def _progress(self) -> Progress:
        file = self._progress_file
        if not os.path.exists(file):
            return Progress(_PROGRESS_VERSION)
        try:
            progress = msgspec.json.decode(read_bytes(file, _MAX_PROGRESS_BYTES), type=Progress)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise FormatError(f"it is damaged ({error}); mend or remove it", file=file) from None
        if progress.version > _PROGRESS_VERSION:
            raise FormatError("a newer Tickboard wrote it; upgrade to use it", file=file)
        return progress


def _write(path: Path, data: bytes) -> None:
    make_folder(path.parent)
    write_file(path, data)


@lru_cache(maxsize=1024)
def _summary(path: Path, modified: float, limit: int) -> dict[str, Any]:
    try:
        recording = container.unpack(container.Kind.REPLAY, read_bytes(path, limit), Recording)
    except TickboardError as error:
        return {"error": error.reason}
    return {
        "game": recording.start.game,
        "level": _level_name(recording.start.options),
        "names": recording.names,
        "steps": recording.steps,
        "scores": recording.scores[-1].scores if recording.scores else [],
    }


def _level_name(options: dict[str, Any]) -> str | None:
    """Games with levels carry the level's text, or a list of levels, among their options."""
    match options.get("levels"):
        case [{"title": str(title)}]:
            return title
    found = _LEVEL_NAME.search(str(options.get("text", "")))
    return found[1].strip() if found else None
