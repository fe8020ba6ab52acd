"""Messages that tests still expect."""
