"""Opens alerts, and delivers them to the webhook."""
