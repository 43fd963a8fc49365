"""The one judge: cases, probes, comparison, diagnosis, verdicts. No files, Jupyter or nbgrader."""
