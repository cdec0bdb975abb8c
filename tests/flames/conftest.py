import pytest

from tests.flames.pictures import Viewer


@pytest.fixture
def viewer(page, tmp_path):
    return Viewer(page, tmp_path)
