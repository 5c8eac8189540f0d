"""Statistics over the warehouse, in SQL and igraph. Never imports torch."""
