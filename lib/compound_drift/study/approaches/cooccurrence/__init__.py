"""The cooccurrence approach."""
