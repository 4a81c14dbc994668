import pytest

from coterie import read


@pytest.fixture(scope="module")
def load(request, tmp_path_factory):
    """Read text or bytes from a file, which by default has the test module's `SUFFIX`."""
    folder = tmp_path_factory.mktemp("graphs")

    def load(content, name=f"graph{request.module.SUFFIX}", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(folder / name, **options)

    return load
