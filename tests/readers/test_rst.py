from support.documents import chunks, read

MANUAL = """\
.. SPDX-License-Identifier: MIT

=========
 Manual
=========

Intro.

.. _setup:

Setting up :mod:`os`
====================

Run this::

    Not a title
    ===========

=====  =====
a      b
=====  =====

----------

Details
-------

Text.

Usage
=====

More.
"""


def test_titles_rank_by_their_adornment_and_tables_and_rules_are_none():
    assert read("a.rst", MANUAL).title == "Manual"
    assert [(chunk.headings, chunk.location.lines) for chunk in chunks("a.rst.txt", MANUAL)] == [
        (("Manual",), (1, 7)),
        (("Manual", "Setting up os"), (9, 23)),
        (("Manual", "Setting up os", "Details"), (25, 28)),
        (("Manual", "Usage"), (30, 33)),
    ]


def test_titles_need_no_blank_line_between_them():
    [chunk] = chunks("a.rst", "One\n===\nTwo\n---\nText")
    assert chunk.headings == ("One", "Two")
