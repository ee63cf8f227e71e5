"""The Hub repos, and the leaderboard: its entries, their verification, and its site."""
