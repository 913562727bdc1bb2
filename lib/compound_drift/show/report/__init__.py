"""A study's report, from its executed notebooks."""
