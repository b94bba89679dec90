"""Scoring an exported model through the code that runs it on a rig."""
