"""Scores recall on a judged set of questions, so that owners can measure their own corpus and settings."""
