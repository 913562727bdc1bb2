"""The approaches that rest on the judge: its shares, and the rating's probes."""
