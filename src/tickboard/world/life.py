"""Conway's Life, by the name that programs import it under."""

from tickboard.world.demos.life import *  # noqa: F403
