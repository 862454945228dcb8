"""What the harnesses that take a JavaScript plugin share. The scripts here are installed beside each one's own."""
