"""The most that the readers of bags accept."""

MAX_FILE_BYTES = 8 * 2**30  # after unpacking
MAX_LINE_BYTES = 256 * 2**20  # one bag of JSON Lines, or a whole JSON array
MAX_ELEMENTS = 200_000_000  # nodes and edges together
MAX_ATTRIBUTES = 10_000  # distinct names on nodes, and again on edges
MAX_XML_DEPTH = 64
MAX_ZIP_MEMBERS = 200_000
MAX_TABLE_CELLS = 30_000_000
