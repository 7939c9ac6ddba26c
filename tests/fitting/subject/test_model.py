import socket

import pytest

from palette_bary.errors import UsageError
from palette_bary.fitting.subject import model_files
from palette_bary.fitting.subject.model import load_model, network_in
from palette_bary.fitting.subject.model_files import FILE_SIZES, model_folder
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
        model_folder()


def test_offline_it_says_what_to_do(hub):
    with pytest.raises(UsageError, match="go online for one run, or give --subject-model a folder"):
        model_folder()


def test_a_download_is_announced_and_pinned_and_sends_no_token_or_telemetry(hub, monkeypatch):
    asked, before = [], hub.constants.HF_HUB_DISABLE_TELEMETRY

    def download(repository, name, revision, token):
        asked.append((name, len(revision), token, hub.constants.HF_HUB_DISABLE_TELEMETRY))
        return name

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
    model_folder(on_download=asked.append)
    assert asked[0].startswith("facebook/dinov2-small (88 MB) from huggingface.co")
    assert asked[1:] == [(name, 40, False, True) for name in FILE_SIZES]
    assert before == hub.constants.HF_HUB_DISABLE_TELEMETRY


def test_a_folder_without_the_model_is_refused(hub, tmp_path):
    with pytest.raises(UsageError, match=r"has no config\.json"):
        model_folder(tmp_path)
    for name in FILE_SIZES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(UsageError, match="does not hold a whole copy"):
        load_model(tmp_path, "cpu")


@needs_model
def test_once_cached_it_loads_once_in_silence_and_with_no_network(monkeypatch, capfd):
    folder, attempts = model_folder(), []
    monkeypatch.setattr(socket.socket, "connect", lambda *place: attempts.append(place))
    load_model.cache_clear()
    network_in.cache_clear()
    assert load_model(model_folder(on_download=attempts.append), "cpu") is load_model(folder, "cpu")
    assert not attempts
    assert capfd.readouterr() == ("", "")
    assert {name: (folder / name).stat().st_size for name in FILE_SIZES} == FILE_SIZES
