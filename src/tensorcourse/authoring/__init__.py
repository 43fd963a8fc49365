"""Turn text sources into notebooks, and prove exercises."""
