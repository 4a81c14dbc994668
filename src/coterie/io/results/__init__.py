"""One module a kind of saved result, and the tables of labels that other programs write."""
