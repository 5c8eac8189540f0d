"""How a run works: results and their fingerprints, the lock, the journal and the console."""
