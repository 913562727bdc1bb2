"""What every layer uses: the study file, the cache, workers, messages, users' tables and the feature table."""
