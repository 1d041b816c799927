"""Training and export for both networks. Needs the extra `train`."""
