"""Spreading heat, by the name that programs import it under."""

from tickboard.world.demos.heat import *  # noqa: F403
