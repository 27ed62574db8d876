"""Metrics and reports. Every score behind them comes from the training graph alone."""
