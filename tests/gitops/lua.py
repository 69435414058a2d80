"""Runs the scripts of the argocd-cm patch in Lua 5.1, with the libraries that Argo CD gives."""

from lupa.lua51 import LuaRuntime

from tests.support.documents import EXAMPLES, load

PATCH = load(EXAMPLES / "argocd" / "argocd-cm.yaml")["data"]


def execute(script, resource):
    lua = LuaRuntime()
    lua.execute("getmetatable('').__index = nil; string, math, io, os, debug = nil")
    lua.globals().obj = lua.table_from(resource, recursive=True)
    return lua.execute(script)


def customization(what, resource):
    return PATCH[
        f"resource.customizations.{what}.{resource['apiVersion'].split('/')[0]}_{resource['kind']}"
    ]


def health(handle):
    resource = handle.get()
    verdict = execute(customization("health", resource), resource)
    assert verdict.message
    return verdict.status, verdict.message
