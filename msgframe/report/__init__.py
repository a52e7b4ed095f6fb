"""From results to things to look at: the HTML report, charts and the notebook summary."""
