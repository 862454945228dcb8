"""A reader that fails on request, as a parser might on a damaged file. The worker process imports it from here."""

import os
import time
from pathlib import Path

from bethink.config import LimitsConfig
from bethink.readers import Block, Document
from bethink.readers.builtin import BuiltinReader


class FaultyReader(BuiltinReader):
    def __init__(self):
        super().__init__("faulty", 1, (), LimitsConfig(), fragile=True)

    def read(self, data):
        """Unless told to fail, gives the id of the process that it ran in."""
        action, _, path = data.decode().partition(" ")
        print("noise on stdout", flush=True)
        if action == "hang":
            with Path(path or os.devnull).open("w") as pipe:
                print("started", file=pipe, flush=True)
                time.sleep(30)
                print("survived", file=pipe)
        elif action == "crash":
            os.abort()
        elif action == "allocate":
            bytearray(1 << 50)
        elif action == "raise":
            raise KeyError("oops")
        return Document([Block(str(os.getpid()))])
