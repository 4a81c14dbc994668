"""Coterie behind the interfaces of other libraries."""
