"""The vendor's file formats, read and written."""
