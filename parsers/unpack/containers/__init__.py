"""One module per wrapper. Each has `unpack(data, parent)`, which yields the payloads inside."""
