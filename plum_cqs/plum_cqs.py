"""PLUM's Composite Quality Score for `evaluate.load`. The scorer itself is in plum-bench."""

# Indented, or `evaluate` would advise `pip install plum_metric`, which is not this project.
try:
    from plum_metric import evaluate_module
except ModuleNotFoundError as error:
    if error.name != "plum_metric":
        raise
    raise ImportError(
        "This metric needs the plum-bench package: run `pip install .` in a clone of PLUM."
    ) from error


class PlumCqs(evaluate_module.CompositeQualityScore):
    """The mean of eight components, in English, Hindi or Spanish."""
