"""Tests, stopping rules and intervals on a path. No files and no pandas."""
