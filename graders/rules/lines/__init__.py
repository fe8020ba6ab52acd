"""Rules that search the added lines, in any language."""
