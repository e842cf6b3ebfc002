import os

import pytest


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, authority_file):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority_file))
