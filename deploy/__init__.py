"""Where work runs: threads, a local cluster or an HTCondor pool."""
