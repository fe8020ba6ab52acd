"""Rules about the structure of Python code: imports, dependencies, signatures and fields."""
