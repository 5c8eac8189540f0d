"""Patient histories: each format fills a scratch database, from which ordered visits come out."""
