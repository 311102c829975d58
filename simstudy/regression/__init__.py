"""The built-in regression data, and the statistics and methods for them."""
