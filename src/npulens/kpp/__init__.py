"""The msKPP language. It builds a Program and nothing more."""
