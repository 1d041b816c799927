"""Learning the tracker's error from clicks."""
