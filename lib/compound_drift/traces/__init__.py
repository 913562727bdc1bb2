"""One compound followed through a study, whether the study lists it or not."""
