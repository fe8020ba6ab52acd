"""Running a pull request's commands: confined, limited, and with no process left behind."""
