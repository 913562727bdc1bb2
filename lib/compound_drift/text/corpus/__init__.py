"""Dated text in, one token store out."""
