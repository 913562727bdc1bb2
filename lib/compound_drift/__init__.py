"""Noun compounds through time."""
