"""The first stage: files to stored batches, and those to one ordered event."""
