"""Networks, their training and their inspection. Arrays in, arrays out; no database."""
