"""The one judge of what may be claimed, about a table or about a model."""
