"""The judge of single uses: literal, figurative, or a name or false match."""
