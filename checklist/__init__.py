"""What is asked: the item model, its loaders and the bundled packs."""
