"""What users read: the terminal summary and JSON."""
