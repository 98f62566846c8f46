import os

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def private_user_folders(tmp_path_factory):
    """Keep recordings and layouts out of the developer's own folders. The kernel cache stays shared."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """Public logs and policies, which their licences keep out of the repository."""
    from tests.support import DATA  # only now, since numpy reads the thread settings above when it is imported

    if not DATA.is_dir():
        pytest.skip(f"no real data at {DATA}; set WINGSIGHT_DATA")
    return DATA
