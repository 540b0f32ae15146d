"""Users' files: spreadsheets, saved models, and the tables that paribus writes."""
