"""From frames to results: ingest a frame, look at it, and derive what it means."""
