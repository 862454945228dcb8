"""What earlier sessions did, told without a search: briefings, handoffs, a file's history and an error's remedy."""
