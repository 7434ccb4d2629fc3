"""The logger for retries and shrinking. Its messages never hold the key or the transcript."""

import logging

log = logging.getLogger(__package__)
log.addHandler(logging.NullHandler())  # silent until the program sets up logging
