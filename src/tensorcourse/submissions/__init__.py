"""Read what was handed in: from a folder to a file to statements. Nothing here runs it."""
