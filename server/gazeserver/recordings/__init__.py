"""Writing recordings, and reading ours and other people's."""
