"""Run an operator project, or a bare kernel, that has no host program of its own."""
