import pytest


@pytest.fixture(autouse=True)
def _work_in_an_empty_folder(tmp_path, monkeypatch):
    """Matches and desyncs leave their replays in the working folder."""
    monkeypatch.chdir(tmp_path)
