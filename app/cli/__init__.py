"""The `gradeline` command. Each module holds one subcommand, and is imported only when that is run."""
