"""From a saved file to verdicts: the one path of `check FILE`, `class grade` and Gradescope."""
