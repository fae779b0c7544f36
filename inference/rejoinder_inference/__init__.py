"""The models, their files, and the tagger that runs them in process."""
