"""Lasso paths and cross-validation. No files and no pandas."""
