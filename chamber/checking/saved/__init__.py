"""What a Med-PC program saves, found by tracing which event leads to each write."""
