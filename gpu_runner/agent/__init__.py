"""The long-running half of a runner: it asks the service for jobs, and makes sure that each result gets back."""
