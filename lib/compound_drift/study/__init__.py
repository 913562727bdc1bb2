"""A study as a few plain values, each made by a function from those before it: setup, features, task, scoring."""
