"""One module or folder for each kind of data file. `io.read.FORMATS` lists them."""
