"""Self-contained HTML pages. `page` builds any, and `sections` are those about a run's logs."""
