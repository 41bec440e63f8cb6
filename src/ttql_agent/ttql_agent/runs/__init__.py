"""Training and evaluation runs, and what they leave on disk."""
