"""A study's stages, wired together."""

__all__: list[str] = []
