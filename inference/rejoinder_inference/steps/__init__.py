"""The text work around each network: it makes their inputs and reads their outputs."""
