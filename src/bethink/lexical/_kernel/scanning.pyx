"""Scanning and inverting. twin_scanning.py is the reference, and documents the interface."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport (
    PyUnicode_Check, PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH, PyUnicode_KIND,
    PyUnicode_Substring,
)
from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, qsort, realloc
from libc.string cimport memcmp, memcpy, memset

import os

import numpy as np

from bethink.lexical import _characters
from bethink.lexical._unspaced import split_run

cdef enum:
    GIL_FREE_LENGTH = 16384  # Shorter texts are done before another thread could take over.


cdef int reserve(void** memory, size_t* capacity, size_t needed, size_t item_size) except -1 nogil:
    if needed <= capacity[0]:
        return 0
    cdef size_t wanted = needed * 2 + 64
    cdef void* grown = realloc(memory[0], wanted * item_size)
    if grown == NULL:
        with gil:
            raise MemoryError()
    memory[0], capacity[0] = grown, wanted
    return 0


include "spans.pxi"
include "token_buffer.pxi"
include "inverting.pxi"
