"""One module or package for each kind of model. It trains or loads, and never sees an analysis."""
