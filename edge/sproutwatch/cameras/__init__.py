"""Cameras behind one small protocol, and the lamp."""
