"""Times debugaudit against the vendors' tools. `make bench` runs it; docs/performance.md holds the figures."""
