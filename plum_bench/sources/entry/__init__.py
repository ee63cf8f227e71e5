"""A leaderboard entry: one complete run, cut down to what may be public."""
