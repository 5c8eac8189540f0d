"""The one place that knows every kind of unit: it joins their settings into a study, and runs it."""
