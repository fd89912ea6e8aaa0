"""`chamber check`: birds give `evidence`, `detectors` judge it, and `telling` words the result."""
