"""Stand-ins for a headset and its wearer."""
