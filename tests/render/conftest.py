import pytest


@pytest.fixture(autouse=True)
def quick_pages():
    """Here the page is the point, so it is made and drawn as a user's is."""
