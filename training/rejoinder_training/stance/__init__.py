"""Training and scoring the base classifier and RST-LSTM."""
