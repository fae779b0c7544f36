"""The models behind Triton: their repository, their Python backends, and the client."""
