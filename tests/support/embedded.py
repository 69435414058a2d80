"""The embedded platform on a real socket, with a tenant that a test can edit."""

import json
from contextlib import ExitStack, closing
from dataclasses import replace
from urllib.parse import quote

from agentpackage.embedded.server import listening
from agentpackage.embedded.store import Store
from agentpackage.outermind.document import Package
from hack import web
from tests.support.background import entered
from tests.support.documents import EXAMPLES, PROJECT, as_patch, edited, load

PACKAGES = "/api/app/provisioning/agent-packages"
EXPORT_PATH = "app/provisioning/agent-packages/{name}/export"
NARROW_KEY = "example-narrow-key"
OTHER_PROJECT = "0b9e2a55-3c1d-4f6e-8a77-5d2c9e4b1f00"
TENANT = edited(load(EXAMPLES / "tenant.yaml"), {"registry.projects": [PROJECT, OTHER_PROJECT]})


class Remote:
    """An embedded platform that runs elsewhere."""

    project = PROJECT

    def __init__(self, url, key):
        self.url, self.key = url, key

    def call(self, method, path, body=None, **options):
        return web.call(method, self.url + path, body, **{"token": self.key, **options})

    def apply(self, document, **options):
        return self.call("POST", f"{PACKAGES}/apply", document, **options)

    def export(self, name="invoice-desk"):
        reply = self.call("GET", f"{PACKAGES}/{name}/export")
        return None if reply.status == 404 else reply.checked()

    def agent(self, name="invoice-desk"):
        return self.export(name)["spec"]["agent"]

    def console(self, edit, name="invoice-desk"):
        return self.call("PATCH", f"/api/console/agents/{name}", as_patch(edit)).checked()


class Embedded(Remote):
    key, other_project = "example-admin-key", OTHER_PROJECT

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.file, self.data, self.tenant = folder / "tenant.yaml", folder / "data", TENANT
        self._running = ExitStack()
        self.edit_tenant({})

    def start(self):
        server = listening(self.file, self.data, "127.0.0.1", 0)
        self.url = self._running.enter_context(entered(server))
        return self

    def close(self):
        self._running.close()

    def restart(self):
        self.close()
        self.start()

    def edit_tenant(self, edit):
        self.tenant = edited(self.tenant, edit)
        self.file.with_suffix(".next").write_text(json.dumps(self.tenant))
        self.file.with_suffix(".next").replace(self.file)

    def store_behind_its_back(self, document):
        """As an earlier release may have stored it."""
        with closing(Store(self.data)) as store, store.transaction(writes=True):
            live = Package.model_validate(document).wire()
            store.save_package(replace(store.package(document["metadata"]["name"]), live=live))

    def add_tool(self, tool, *versions):
        tools = self.tenant["registry"]["tools"]
        self.edit_tenant({"registry.tools": {**tools, tool: [*tools.get(tool, []), *versions]}})


def route(agent, *steps):
    return "/".join(("/v1/agents", quote(agent, safe=""), *steps))


def serving(platform, agent="legal.contract-reader"):
    """The version that serves, on the embedded platform or the vendor's."""
    return platform.call("GET", route(agent, f"live?projectId={platform.project}")).json.get(
        "version"
    )
