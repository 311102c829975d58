"""From stored draws to rows of results."""
