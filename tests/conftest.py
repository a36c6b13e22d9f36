import pytest


@pytest.fixture(scope="module")
def shared_cluster():
    """Closed after each file, since later tests fork, and measure memory."""
    from cluster_tools import start_cluster

    with start_cluster() as cluster:
        yield cluster


@pytest.fixture
def client(shared_cluster):
    """The current client for one test, which must leave nothing on the cluster."""
    from cluster_tools import leftovers
    from distributed import Client

    with Client(shared_cluster) as client:
        yield client
        assert leftovers(client) == []
