"""Draw what the store lacks, on threads, processes or a cluster."""
