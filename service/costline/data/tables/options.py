"""The options that messages about reading a table speak of."""

from costline.messages import option, quoted_option

HEADER_ROW, LAST_ROW, KEEP_TOTALS, KEEP_NOTES = map(
    quoted_option, ("header_row", "last_row", "keep_totals", "keep_notes")
)
ENCODING, SEPARATOR, PAD_ROWS, SHEET = map(quoted_option, ("encoding", "separator", "pad_rows", "sheet"))
DECIMAL, DATE_ORDER, DASH_MEANS, EXCLUDE = map(quoted_option, ("decimal", "date_order", "dash", "exclude"))
NULL = option("null", "null")
