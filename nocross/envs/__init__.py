"""The environments: thin adapters over one batched, compiled step."""
