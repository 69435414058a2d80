import pytest

from hack.engines import built_image


@pytest.fixture(scope="session")
def image(request, tmp_path_factory):
    with built_image(
        request.config.getoption("--base"), tmp_path_factory.mktemp("image")
    ) as engine:
        yield engine
