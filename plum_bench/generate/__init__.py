"""From a model to a run folder of its answers."""
