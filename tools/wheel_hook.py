"""Hatch's hook that puts machine code into a wheel. `make wheel` turns it on.

It needs the package's dependencies beside it, as compiling means running the package.
"""

import os
import subprocess
import sys
from email import message_from_string
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_COMPILERS = "numba", "llvmlite"


class MachineCode(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = str(Path(self.root, "src"))
        sys.path.insert(0, source)
        from tickboard.core import codecache, processor

        if not (levels := processor.host().levels):
            raise RuntimeError("this processor reaches no level that a wheel can be built for")
        self._cache = TemporaryDirectory()
        # Numba's settings are part of the code's key, and users run with none.
        settings = {name: v for name, v in os.environ.items() if not name.startswith("NUMBA_")}
        settings |= {codecache.FOLDER_VARIABLE: self._cache.name, "PYTHONPATH": source}
        for level in levels:
            command = sys.executable, "-m", "tickboard", "compile", "--processor", level
            subprocess.run(command, env=settings, check=True)
        inside = codecache.SHIPPED.relative_to(source).as_posix()
        build_data["force_include"][self._cache.name] = inside
        # With any other release of these, no key would match.
        build_data["dependencies"] += [f"{n}=={distribution(n).version}" for n in _COMPILERS]
        build_data.update(tag=_tag_of("numba"), pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._cache.cleanup()


def _tag_of(package: str) -> str:
    """Our code links only to Python and Numba, so it runs wherever that build of Numba does."""
    tags = message_from_string(distribution(package).read_text("WHEEL") or "").get_all("Tag", [])
    columns = zip(*(tag.split("-") for tag in tags), strict=True)
    return "-".join(".".join(sorted(set(column))) for column in columns)
