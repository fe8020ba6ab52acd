"""Reading what a job left in $GRADELINE_RESULTS. Every file there is untrusted input."""
