"""From representations to rows of the feature table."""

__all__: list[str] = []
