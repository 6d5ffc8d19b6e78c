"""One reader per format. Each yields the entries of one file, in the file's order."""
