"""Recording a PyTorch run. docs/recording.md describes the file."""

from .recorder import Recorder, record, snapshot

__all__ = ["Recorder", "record", "snapshot"]
