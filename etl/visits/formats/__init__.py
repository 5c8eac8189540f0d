"""One module for each value of a dataset's `format`.

A module has `files(dataset)`, the files that it would read, and `read(dataset, staging)`, which hands their
rows to the staging.
"""
