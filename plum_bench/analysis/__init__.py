"""From scores to a summary: effects with intervals, and the paper's own analysis."""
