"""Reads containers, one format to a module. A format's `unpack(data, parent)` yields the payloads inside."""
