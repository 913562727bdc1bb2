"""Tables, plots and pages, made from data frames."""

__all__: list[str] = []
