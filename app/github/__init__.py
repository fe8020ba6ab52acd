"""GitHub: the client, what is said on a pull request, and publishing a review as the edits that are still missing."""
