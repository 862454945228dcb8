"""Stand-ins for tests in which the model is not the point."""

import re
import zlib

import numpy as np

from bethink import ModelError


class WordEmbedder:
    """A bag of hashed words. It records what it is asked to embed."""

    is_remote = False

    def __init__(self, dimensions=256):
        self.fingerprint = f"words-{dimensions}"
        self.dimensions = dimensions
        self.embedded = []

    def embed_passages(self, texts):
        self.embedded += texts
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        vector = np.zeros(self.dimensions, np.float32)
        for word in re.findall(r"\w+", text.lower()):
            digest = zlib.crc32(word.encode())
            vector[digest % self.dimensions] += 1 if digest >> 31 else -1
        return vector


class UnreachableEmbedder(WordEmbedder):
    def embed_query(self, text):
        raise ModelError("the model's server is away")
