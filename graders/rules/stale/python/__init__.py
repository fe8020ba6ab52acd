"""Python names and modules, resolved through imports."""
