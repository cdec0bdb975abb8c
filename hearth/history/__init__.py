"""Series over time: baselines, stored verdicts, charts and alerts."""
