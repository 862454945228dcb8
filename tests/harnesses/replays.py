"""Apart from `replay`, which the modules in replayed/ import: one that is half imported would be left out."""

from harnesses.programs import every
from harnesses.replay import Replay

REPLAYS = {each.name: each for each in every("replayed", Replay)}
