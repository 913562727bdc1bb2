"""How well features predict ratings. Evaluation knows nothing of models."""

__all__: list[str] = []
