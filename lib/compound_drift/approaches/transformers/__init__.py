"""The transformers approach."""
