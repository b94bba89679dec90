"""Charts, annotated pictures and the video."""
