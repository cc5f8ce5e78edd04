"""Predictions against published board measurements, and the fit of the chip files to them."""
