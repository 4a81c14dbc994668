"""One module a format of graph file. `FORMATS` in `coterie.io.read` lists them."""
