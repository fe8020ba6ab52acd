"""How large a checklist may be. Each limit is far above real use, and is checked before the work that it bounds."""

MAX_BYTES = 4 << 20
MAX_FILES = 64
"""Files reached through `extends` and `include`."""
MAX_DEPTH = 20
MAX_VALUES = 200_000
"""Keys and values in one file, with an alias counted as what it stands for."""
MAX_ITEMS = 5_000
MAX_MARKDOWN_LINES = 50_000
MAX_SET_ENTRIES = 500_000
"""Entries that all uses of `$SET` stand for."""
MAX_GLOBS = 2_000
"""Globs in one list once braces are expanded."""
MAX_PATTERN_LENGTH = 2_000
