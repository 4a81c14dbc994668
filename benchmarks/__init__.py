"""Coterie beside its peers. Run `python -m benchmarks --help`; README.md here adds a suite."""
