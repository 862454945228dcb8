"""Answers to questions, with citations that can be checked."""
