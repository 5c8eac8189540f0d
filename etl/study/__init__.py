"""The study file: one module to a section, `root` for the whole and `loading` to read it."""
