"""`engine = "spark"`: inference and medians on a cluster. Nothing imports pyspark until there is work for it."""
