"""The checks behind the validation tables in docs/validation.md."""
