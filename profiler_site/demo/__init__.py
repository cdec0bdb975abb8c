"""The example project: a made-up shop with all three kinds of input, and a regression in each to find."""
