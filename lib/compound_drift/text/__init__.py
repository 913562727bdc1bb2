"""From files to the table of uses: readers, languages, the token store and the matcher."""
