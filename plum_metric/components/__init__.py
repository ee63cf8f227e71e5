"""S1 to S8. Each module has one function per profile, named after the profile."""

COMPONENTS = (
    "coherence",
    "clarity",
    "depth",
    "responsiveness",
    "context_retention",
    "non_toxicity",
    "conciseness",
    "readability",
)
# What the default profile multiplies their mean by.
DELIVERED = "delivered"
