"""Are opaque compounds born figurative, or do they turn so? The evidence, its measures and their checks."""
