"""The built-in methods. Each is written as a user's would be, and has a version of its own."""
