"""Measuring the server beside a bare echo."""
