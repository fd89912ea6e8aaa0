"""`play`: the front panel in a browser, for a session played by hand or for a replay."""
