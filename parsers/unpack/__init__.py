"""From a file to the payloads inside it, through containers of any depth."""
