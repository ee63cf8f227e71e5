"""What the benchmarks share: real answers, timing, and the alternatives to PLUM."""
