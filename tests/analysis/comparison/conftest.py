import functools

import pytest

import kernelscope as ks


@pytest.fixture(scope="session")
def compared(sample):
    """Compares two samples by their stems, once."""
    return functools.cache(lambda old, new: ks.compare(sample(old), sample(new)))
