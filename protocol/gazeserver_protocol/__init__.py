"""Protocol 1 of gazeserver: its messages, their codec, and a client."""
