"""The models, their files, and the annotator that runs them on text."""

import os

# ONNX Runtime otherwise reports its use to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
