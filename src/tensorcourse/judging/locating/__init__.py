"""Point at the learner's own line: by a replay, the trace, and a search for the smallest edit."""
