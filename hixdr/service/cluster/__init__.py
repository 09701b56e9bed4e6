"""A scan on a Dask cluster: chunks are parsed by any worker, and each worker judges a shard of the hosts."""
