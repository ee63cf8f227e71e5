"""S1 to S8. Each module has one function per profile, named after the profile."""

PAPERS_COMPONENTS = (
    "coherence",
    "clarity",
    "depth",
    "responsiveness",
    "context_retention",
    "non_toxicity",
    "conciseness",
    "readability",
)
# A further component of the default profile goes here, with the first version that has it.
ADDED_IN_VERSION: dict[str, int] = {}
COMPONENTS = (*PAPERS_COMPONENTS, *ADDED_IN_VERSION)
# What the default profile multiplies their mean by.
DELIVERED = "delivered"
