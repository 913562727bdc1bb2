"""Representations of meaning, a slice at a time. Models know nothing of ratings."""

__all__: list[str] = []
