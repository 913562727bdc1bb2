"""How literal a compound, its modifier and its head are, from 0 to 5: two probes, and a small model over them."""
