"""Whether attention favours an expert's links more than chance, and more than counting."""
