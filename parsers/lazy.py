"""Readers are imported when their kind is first met, and asked for again for each of thousands of payloads."""

from functools import cache
from importlib import import_module

load_module = cache(import_module)
