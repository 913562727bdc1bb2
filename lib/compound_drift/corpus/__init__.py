"""Dated text in, one token store out."""

__all__: list[str] = []
