"""Statistics on stored results."""
