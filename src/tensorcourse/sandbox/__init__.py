"""Run statements and probes in worker processes, within limits and confined."""
