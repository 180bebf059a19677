"""The variables that tell an installer where packages are, without their secrets."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

# fmt: off
_PLACES = (  # may name files or folders
    "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_CERT", "UV_DEFAULT_INDEX",
    "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_PYTHON_INSTALL_MIRROR",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO",
)
_OPTIONS = (
    "PIP_NO_INDEX", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT", "UV_INSECURE_HOST", "UV_OFFLINE",
    "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES", "UV_INDEX_STRATEGY",
    "UV_PYTHON_DOWNLOADS", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy",
)
# fmt: on
_FOR_UV = {
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS": "UV_FIND_LINKS",
    "PIP_TRUSTED_HOST": "UV_INSECURE_HOST",
    "PIP_CERT": "SSL_CERT_FILE",
}
_CREDENTIALS = re.compile(r"(?:(?<=://)|^)[^/\s]*@|\?\S*")


@dataclass(frozen=True)
class Index:
    variables: dict[str, str]
    readable: tuple[Path, ...]  # the local files and folders that they name
    stripped: tuple[str, ...]  # the variables that lost a credential

    @property
    def disabled(self) -> bool:
        return self.variables.get("PIP_NO_INDEX", "").lower() in ("1", "true", "yes", "on")


def from_environment(environ: Mapping[str, str] = os.environ) -> Index:
    given = {name: environ[name] for name in (*_PLACES, *_OPTIONS) if environ.get(name)}
    variables = {name: _CREDENTIALS.sub("", value) for name, value in given.items()}
    stripped = tuple(name for name in given if variables[name] != given[name])
    for name, twin in _FOR_UV.items():
        if name in variables:
            value = variables[name]
            variables.setdefault(twin, ",".join(value.split()) if "LINKS" in name else value)
    words = (word for name in _PLACES for word in re.split(r"[\s,]+", variables.get(name, "")))
    paths = (unquote(word.removeprefix("file://")) for word in words)
    return Index(variables, tuple({Path(p): 0 for p in paths if p.startswith("/")}), stripped)
