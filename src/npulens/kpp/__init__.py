"""The msKPP language. It records a script's calls and lowers them to a Program, nothing more."""
