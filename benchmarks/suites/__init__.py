"""One file a topic. The harness runs every `Suite` that a file defines."""
