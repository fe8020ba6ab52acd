"""Files and folders that are named by path."""
