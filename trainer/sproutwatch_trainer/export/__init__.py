"""The steps of an export: tracing, checking and quantising."""

# This module turns ONNX Runtime's telemetry off, so it must be the one to import it first.
import sproutwatch.vision.model  # noqa: F401
