"""Training and scoring the forecaster of personal attacks."""
