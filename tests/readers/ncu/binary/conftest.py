import pytest

from tests.support import unpacked


@pytest.fixture(scope="session")
def awkward_bytes():
    return unpacked("nvtx_awkward")
