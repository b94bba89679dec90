"""Drawn training pictures with exact labels. The brushes are those of `sproutwatch.scenes`."""
