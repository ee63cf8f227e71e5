"""The Hub repos."""
