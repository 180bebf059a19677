"""GitHub's own description of its API and its webhooks, installed with npm."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from jsonschema import Draft4Validator
from jsonschema.exceptions import best_match

PACKAGES = {
    "@octokit/openapi@24.0.0": "generated/api.github.com.json",
    "@octokit/webhooks-examples@7.6.1": "api.github.com/index.json",
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "stubwright-tests")


class UnavailableError(Exception):
    pass


def install():
    """Returns the two files, and keeps only them: the packages take 400 MB."""
    kept = [CACHE / f"{package.partition('/')[2]}.json" for package in PACKAGES]
    if all(file.exists() for file in kept):
        return kept
    if not shutil.which("npm"):
        raise UnavailableError("npm is not installed, so GitHub's API description cannot be had")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
        done = subprocess.run(
            ["npm", "install", *flags, "--prefix", folder, *PACKAGES],
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise UnavailableError(f"npm could not install GitHub's API description: {done.stderr}")
        for (package, inside), file in zip(PACKAGES.items(), kept, strict=True):
            Path(folder, "node_modules", package.rpartition("@")[0], inside).replace(file)
    return kept


class Contract:
    def __init__(self):
        description, self._webhooks = install()
        self._api = json.loads(description.read_bytes(), object_hook=_as_json_schema)
        self._validator = Draft4Validator(self._api)
        self._seen = set()
        # A literal path wins over one with a parameter in the same place.
        templates = sorted(self._api["paths"], key=lambda path: (path.count("{"), -len(path)))
        self._paths = [(_pattern(template), template) for template in templates]

    def webhooks(self):
        events = json.loads(self._webhooks.read_bytes())
        return [(event["name"], example) for event in events for example in event["examples"]]

    def check(self, call):
        """Raise unless the request and its answer are as GitHub describes them."""
        shape = json.dumps([call.method, call.path, call.query, call.body, call.answer])
        shape = call.status, re.sub(r'(?<=": )"(?:[^"\\]|\\.){30,}"|\d+', "", shape)
        if shape in self._seen or call.path == "/api/graphql":
            return
        operation = self._operation(call)
        parameters = [self._resolve(p) for p in operation.get("parameters", [])]
        known = {p["name"]: p["schema"] for p in parameters if p["in"] == "query"}
        for name, value in call.query.items():
            assert name in known, f"{call.path} takes no parameter {name}"
            self._validate(
                int(value) if known[name].get("type") == "integer" else value, known[name]
            )
        if call.body is not None:
            schema = _schema(operation["requestBody"])
            self._validate(call.body, schema)
            assert set(call.body) <= set(schema["properties"]), f"{call.path} got an unknown field"
        if response := operation["responses"].get(str(call.status)):
            self._validate(call.answer, _schema(self._resolve(response)))
        elif call.status:  # else an injected fault answered
            # The description leaves out many refusals, such as 403 for a missing permission.
            assert call.status >= 400, f"{call.path} never answers {call.status}"
            self._validate(call.answer, {"$ref": "#/components/schemas/basic-error"})
        self._seen.add(shape)

    def _operation(self, call):
        for pattern, template in self._paths:
            operations = self._api["paths"][template]
            if call.method.lower() in operations and pattern.fullmatch(call.path):
                return operations[call.method.lower()]
        raise AssertionError(f"GitHub has no {call.method} {call.path}")

    def _resolve(self, item):
        if "$ref" not in item:
            return item
        _, _, kind, name = item["$ref"].split("/")
        return self._api["components"][kind][name]

    def _validate(self, value, schema):
        error = best_match(self._validator.evolve(schema=schema).iter_errors(value))
        assert error is None, f"{error.json_path}: {error.message}"


def _schema(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def _pattern(template):
    # Only a last parameter that names a ref or a file may hold slashes.
    pattern = re.sub(r"\{(?:ref|path|basehead)\}$", ".+", template)
    return re.compile(re.sub(r"\{[^}]+\}", "[^/]+", pattern))


def _as_json_schema(item):
    """OpenAPI 3.0 says `nullable` where JSON Schema has a type."""
    if item.get("nullable") is True:
        return {"anyOf": [item, {"type": "null"}], "properties": item.get("properties", {})}
    return item
