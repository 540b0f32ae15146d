"""The Bayesian additive model, which asks the data what form each effect has. See docs/findings.md."""
