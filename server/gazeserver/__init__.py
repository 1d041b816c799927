"""A real-time gaze server for XR headsets."""

__version__ = "0.1.0"
