"""Falling sand, by the name that programs import it under."""

from tickboard.world.demos.sand import *  # noqa: F403
