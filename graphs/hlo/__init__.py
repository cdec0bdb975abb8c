"""XLA HLO modules."""
