"""Pictures, drawn with matplotlib from results alone."""
