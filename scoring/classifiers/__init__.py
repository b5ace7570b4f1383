"""Stance, hedging, check-worthiness and corrections, and how their models are trained."""
