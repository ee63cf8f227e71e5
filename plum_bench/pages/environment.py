"""The pages' templates. All that goes into them is escaped, unless a template says otherwise."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from plum_bench.pages.words import in_words

TEMPLATES = Environment(
    loader=PackageLoader("plum_bench.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters["in_words"] = in_words
