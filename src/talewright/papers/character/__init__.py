"""Character-centric story generation (Liu et al., AAAI 2020), and the baselines beside it."""
