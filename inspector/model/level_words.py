"""Says in ordinary words what code at each debug level has."""

from ...parsers.model import Level

LEVEL_IN_WORDS = {
    Level.FULL: "full debug info",
    Level.LINE_TABLES: "line tables",
    Level.LINE_DIRECTIVES: "source lines",
    Level.NONE: "no debug info",
}
