"""Searches: for the best variant of a program, and for the chip that best fits a board."""
