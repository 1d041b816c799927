"""Serving: transports, pairing, and one session for each headset."""
