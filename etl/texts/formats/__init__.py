"""One reader for each value of a text dataset's `format`."""
