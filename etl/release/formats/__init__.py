"""One module to a format. Each has `write(tables, folder)`, and is named in `etl.study.release.Format`."""
