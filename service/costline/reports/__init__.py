"""HTML reports and xlsx workbooks, from values alone."""
