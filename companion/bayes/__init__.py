"""Gaussian priors on the weights, tuned by marginal likelihood (chapters 8, 11 and 13)."""
