"""Read a saved file into runnable statements, and run them in a worker process."""
