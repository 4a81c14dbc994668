"""What the tests of saved results share."""

from pathlib import Path

import coterie as ct

SAVED = Path(__file__).parent / "saved"  # never rewrite these: every release must open them


def again(result, path):
    ct.write(result, path)
    return ct.read_result(path)
