"""What the analyses return: curves, surfaces, verdicts and their saved form."""
