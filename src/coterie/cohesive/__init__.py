"""Cohesive groups: cliques, their relaxations, and dense groups of a given size."""
