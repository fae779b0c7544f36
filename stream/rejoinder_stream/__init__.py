"""Where posts come from, and the pipeline that takes them into the store."""
