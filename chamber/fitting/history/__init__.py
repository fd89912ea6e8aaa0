"""What a subject met, and how an agent is put through the same."""
