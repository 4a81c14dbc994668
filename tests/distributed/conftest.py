import pytest

from coterie.distributed.cluster import local_client


@pytest.fixture(scope="package")
def client():
    """Two worker processes, shared by all the tests, which leave it as they found it."""
    with local_client(2) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from files' names and contents: text, or the columns of a Parquet table."""

    def folder(files):
        import pyarrow as pa
        from pyarrow import parquet

        for name, content in files.items():
            path = tmp_path / "edges" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                parquet.write_table(pa.table(content), path)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "edges"

    return folder
