"""From data frames to plots, tables and pages, in a notebook or in a folder."""
