"""Training, calibrating and scoring N-CoDiP."""
