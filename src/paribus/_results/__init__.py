"""What the analyses return. Each public result wraps a frozen record, which is also what is saved."""
