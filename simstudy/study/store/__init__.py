"""The draws on disk."""
