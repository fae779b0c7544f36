"""The tagger behind Triton: the model repository, its Python backend, and the client."""
