"""The timing model: a Program and a Chip in, a Schedule out."""
