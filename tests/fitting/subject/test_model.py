import socket

import pytest

from palette_bary.errors import UsageError
from palette_bary.fitting.subject import model_files
from palette_bary.fitting.subject.model import load_model, model_in
from palette_bary.fitting.subject.model_files import FILE_SIZES, model_folder, pending_download
from tests.fitting.subject.helpers import needs_model


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """With an empty cache, and offline."""
    pytest.importorskip("transformers")
    hub = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    return hub


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setattr(model_files, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r"palette-bary\[subject\]"):
        load_model()


def test_a_download_is_known_beforehand(hub, tmp_path):
    assert pending_download() == ("facebook/dinov2-small", 88_250_507, tmp_path)


def test_offline_it_says_what_to_do(hub):
    with pytest.raises(UsageError, match="go online for one run, or name a folder"):
        load_model()


def test_a_download_is_pinned_and_sends_no_token_or_telemetry(hub, monkeypatch):
    asked, before = [], hub.constants.HF_HUB_DISABLE_TELEMETRY

    def download(repository, name, revision, token):
        asked.append((name, len(revision), token, hub.constants.HF_HUB_DISABLE_TELEMETRY))
        return name

    monkeypatch.setattr(hub, "hf_hub_download", download)
    model_folder()
    assert asked == [(name, 40, False, True) for name in FILE_SIZES]
    assert before == hub.constants.HF_HUB_DISABLE_TELEMETRY


def test_a_folder_without_the_model_is_refused(hub, tmp_path):
    with pytest.raises(UsageError, match=r"has no config\.json"):
        pending_download(tmp_path)
    for name in FILE_SIZES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(UsageError, match="does not hold a whole copy"):
        load_model(tmp_path)


@needs_model
def test_once_cached_it_loads_once_in_silence_and_with_no_network(monkeypatch, capfd):
    folder, attempts = model_folder(), []
    monkeypatch.setattr(socket.socket, "connect", lambda *place: attempts.append(place))
    model_in.cache_clear()
    assert pending_download() is None
    assert load_model() is load_model(folder)
    assert not attempts
    assert capfd.readouterr() == ("", "")
    assert {name: (folder / name).stat().st_size for name in FILE_SIZES} == FILE_SIZES
