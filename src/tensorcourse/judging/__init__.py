"""Compare, diagnose and give the verdict. It never runs in a worker, beside student code."""
