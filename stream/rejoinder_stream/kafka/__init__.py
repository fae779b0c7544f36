"""The stack's transport: Kafka, and the Faust workers that read it."""
