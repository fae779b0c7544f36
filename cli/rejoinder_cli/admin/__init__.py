"""The commands that look after a store and the stack."""
