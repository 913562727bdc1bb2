"""What scanners, scrapers and wrong encodings do to a whole text, undone as it is read."""
