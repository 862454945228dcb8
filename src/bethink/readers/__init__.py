"""Readers turn a file's bytes into text that knows its place in the file."""

from bethink.readers.builtin import default_readers
from bethink.readers.document import Block, Document, Reader, reader_for

__all__ = ["Block", "Document", "Reader", "default_readers", "reader_for"]
