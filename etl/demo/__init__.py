"""The demo: invented data with known answers."""
