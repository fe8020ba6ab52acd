"""Finding the host's GPUs, and whether each can be used now."""
