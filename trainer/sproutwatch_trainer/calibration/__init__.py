"""Fitting the onset model to a detector, on drawn time-lapses whose onsets are known."""
