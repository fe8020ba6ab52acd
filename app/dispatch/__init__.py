"""Get jobs to runners and results back: the service's queue (`service`), or this machine (`local`)."""
