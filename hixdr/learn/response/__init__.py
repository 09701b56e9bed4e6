"""Train the policies that choose responses and rank the queue."""
