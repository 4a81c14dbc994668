"""Tools for developing Coterie. The Makefile runs them."""
