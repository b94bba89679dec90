"""An experiment's results, derived from the stored detections, design and corrections."""
