"""Finds where a module of LLVM IR text starts and ends among other bytes. It has no length field or end mark."""

import re

_LONGEST_HEAD = 4096
_TRIPLE = re.compile(rb'target triple = "[\w.-]++"\r?\n')
_HEAD = re.compile(
    rb"(?:; ModuleID = '[^\n\0]*+\n)?(?:source_filename = [^\n\0]*+\n)?(?:target datalayout = [^\n\0]*+\n)?\Z"
)
_NAME = rb'(?:[-\w$.]++|"[^"\n\0]*+")'
_DEFINITION = re.compile(rb"define [^@\n\0]*+@%s\([^\n\0]*+\n(?:(?!\})[^\n\0]*+\n)*+\}" % _NAME)
# Each of these is one line. The comment that names a module starts the next one.
_LINE = rb"(?:[@%%$!]%s = |declare |attributes #\d|module asm |target datalayout |;(?! ModuleID))[^\n\0]*+" % _NAME
_BODY = re.compile(rb"(?:[ \t\r]*+\n|%s|%s)*+" % (_DEFINITION.pattern, _LINE))


def embedded_range(data: memoryview, triple: int, floor: int) -> range | None:
    """Return the module whose `target triple` is at this offset, if it defines a function."""
    found = _TRIPLE.match(data, triple)
    if not found:
        return None
    head, body = _HEAD.search(data, max(floor, triple - _LONGEST_HEAD), triple), _BODY.match(data, found.end())
    if head and body and _DEFINITION.search(data, body.start(), body.end()):
        return range(head.start(), body.end())
    return None
