"""The options that messages about reading a table speak of."""

from costline.messages import Message, option


def _quoted(name: str) -> Message:
    return option(name, f"'{name}'")


HEADER_ROW, LAST_ROW, KEEP_TOTALS, KEEP_NOTES = map(_quoted, ("header_row", "last_row", "keep_totals", "keep_notes"))
ENCODING, SEPARATOR, PAD_ROWS = map(_quoted, ("encoding", "separator", "pad_rows"))
DECIMAL, DATE_ORDER, DASH_MEANS, EXCLUDE = map(_quoted, ("decimal", "date_order", "dash", "exclude"))
