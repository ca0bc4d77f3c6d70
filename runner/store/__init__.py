"""Unfinished work on disk: the folder beside a result, its parts and its locks."""
