"""A history as plots, a page, files and buttons."""
