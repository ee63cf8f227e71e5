"""A run: its plan, its folder, and the stages that fill it."""
