"""From a summary to what people read: a page, tables, figures and terminal text."""
