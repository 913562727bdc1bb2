"""The compounds under study: lists, ratings, classes, the matcher and the table of uses."""
