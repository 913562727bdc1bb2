"""All that belongs to one language: tagging, tagsets, inflection and paraphrases."""
