"""The command line: options, users' files, saved models and exit codes."""
