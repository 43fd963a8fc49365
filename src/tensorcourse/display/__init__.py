"""Pictures of tensors and verdicts, as HTML and as text."""
