"""The vendor's name for the logger that scripts may write to. npulens itself logs nothing there."""

import logging

logger = logging.getLogger("mskpp")
