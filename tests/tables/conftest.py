import pytest

from credibly.tables import read_table


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Save text or bytes as assay.csv and read it."""
    path = tmp_path_factory.mktemp("files") / "assay.csv"

    def save_and_read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return save_and_read
