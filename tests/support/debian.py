"""Programs that the tests need from Debian's packages, which `./run test` installs."""

import pytest


def program(found, package):
    """`found`, unless the search for it gave nothing."""
    return found or pytest.skip(f"{package} is missing: use ./run test as root on Debian, or install it")
