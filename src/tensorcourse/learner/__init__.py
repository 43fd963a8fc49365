"""What a student uses: check, hint, solution, progress and the workspace."""
