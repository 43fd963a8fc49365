"""Call an answer and record what it did. All that a worker needs."""
