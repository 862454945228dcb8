import os
import sys

import pytest

from bethink.lexical import Index, _kernel, kernel_name
from bethink.lexical._kernel import twin_scanning, twin_searching
from support.keyword import SCHEMA, commit


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    """No test cuts the power, and these write thousands of files."""
    monkeypatch.setattr(os, "fsync", os.fstat)


@pytest.fixture
def use_twin(monkeypatch):
    """Call it to go on with the NumPy kernel. (Users choose before the import, with BETHINK_KERNEL.)"""

    def switch():
        for name, twin in (("scanning", twin_scanning), ("searching", twin_searching)):
            current = getattr(_kernel, name)
            for module_name, module in list(sys.modules.items()):
                if module_name.startswith("bethink.lexical") and getattr(module, name, None) is current:
                    monkeypatch.setattr(module, name, twin)

    return switch


@pytest.fixture
def compiled():
    if kernel_name() != "compiled":
        pytest.skip("the kernel is not compiled")


@pytest.fixture(params=["compiled", "numpy"])
def kernel(request, use_twin):
    request.getfixturevalue("compiled") if request.param == "compiled" else use_twin()
    assert kernel_name() == request.param


@pytest.fixture
def index(tmp_path):
    return Index.create(tmp_path / "index", SCHEMA)


@pytest.fixture
def reader_of(index):
    """Commit id=body documents, and give a reader that is closed after the test."""
    readers = []

    def open_reader(**bodies):
        commit(index, **bodies)
        readers.append(index.open_reader())
        return readers[-1]

    yield open_reader
    for reader in readers:
        reader.close()
