"""Whether and when compounds turned figurative.

Call it: `compound_drift.history(corpus, compounds, labels=None, by=None)` gives a `History`.
"""
