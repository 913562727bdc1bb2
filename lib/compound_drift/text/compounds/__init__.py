"""The compounds under study: lists, ratings, the matcher and the table of uses."""
