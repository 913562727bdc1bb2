"""The word2vec approach."""
