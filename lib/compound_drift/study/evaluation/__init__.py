"""How well features predict ratings. Evaluation knows nothing of models."""
