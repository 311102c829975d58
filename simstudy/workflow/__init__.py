"""What the commands do: draw, summarise, and write the results."""
