"""Bytes to calls and problems. Each format is a module of `formats`."""
