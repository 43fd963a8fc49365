"""What an author declares: exercises, mistakes, draws, expected values and stubs."""
