"""What belongs to the two papers alone: their grids, tables, claims and published figures."""
