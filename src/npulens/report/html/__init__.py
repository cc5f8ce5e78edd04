"""report.html: one file that works offline.

Each module works out what one section shows, `templates/` lay the sections out, and `scripts/` draw the
timeline. No script is needed for the rest.
"""
