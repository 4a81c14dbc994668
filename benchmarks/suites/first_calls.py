"""A method's first call on a machine: a whole process, with nothing compiled."""

from benchmarks.suite import Case, Contender, Suite
from benchmarks.suites.startup import EXAMPLE, with_empty_cache
from benchmarks.worker import peak_in

CALLS = [
    "leiden(graph)",
    "significance(graph)",
    "nested(graph)",
    "exact_modularity(graph)",
    "paris(graph)",
    "girvan_newman(graph)",
    "kernighan_lin(graph)",
    "spectral_bisection(graph)",
    "balanced_partition(graph, 4)",
    "max_k_plex(graph, 3)",
    "max_k_club(graph, 2)",
    "overlapping(graph)",
]


def script(job):
    return f"import coterie as ct; graph = ct.read({str(EXAMPLE)!r}); ct.{job.options['call']}"


FIRST_CALLS = Suite(
    "First calls, which compile",
    lambda folder: [Case("les-miserables", options={"call": call}) for call in CALLS],
    [Contender("coterie", script, with_empty_cache, ours=True, peak=peak_in)],
    seeded=False,
)
