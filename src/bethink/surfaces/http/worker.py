"""The process that `Background` starts. Its orders come on stdin, and what it is doing goes to stdout."""

import sys

if __name__ == "__main__":
    sys.stdin.read()
