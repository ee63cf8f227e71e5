"""The checks behind the validation table in docs/metric.md."""
