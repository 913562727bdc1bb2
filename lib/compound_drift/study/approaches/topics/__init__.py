"""The topics approach."""
