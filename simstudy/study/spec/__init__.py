"""From a study file to its scenarios."""
