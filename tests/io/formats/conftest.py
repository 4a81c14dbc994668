import pytest

from coterie import read


@pytest.fixture
def load(request, tmp_path):
    """Read text or bytes from a file with the test module's `SUFFIX`."""

    def load(content, **options):
        path = tmp_path / f"graph{request.module.SUFFIX}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read(path, **options)

    return load
