"""From sums over replications to estimates and their Monte-Carlo errors."""
