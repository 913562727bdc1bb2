"""The compounds under study: lists, ratings, classes and occurrences."""

__all__: list[str] = []
