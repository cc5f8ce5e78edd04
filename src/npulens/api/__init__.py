"""Each command's whole flow, as a short list of stages."""
