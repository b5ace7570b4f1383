"""The fourth stage: reports to verdicts and source reliability."""
