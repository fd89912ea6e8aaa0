"""`check` and `audit`: birds give `evidence`, `detectors` judge it, and `output` words it."""
