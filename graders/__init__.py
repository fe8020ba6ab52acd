"""What is true: changes, citations, scope, rules, the model, GPU evidence and carry-over."""
