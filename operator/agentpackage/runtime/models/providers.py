"""pydantic-ai's model for each of the tenant's models. A vendor's library is imported only if
an entry needs it, and is told to retry nothing, since the ledger would not count that."""

import re
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit

import httpx2
from pydantic_ai.embeddings import EmbeddingModel
from pydantic_ai.models import Model

from agentpackage.resources.run_settings import ModelEntry

if TYPE_CHECKING:
    from openai import AsyncOpenAI

AZURE_HOSTS = r".*\.((openai|cognitiveservices|ai)\.azure\.(com|us|cn)|cognitive\.microsoft\.com)"
_DEPLOYMENT = r"/deployments/([^/]+)$"


def modules(entry: ModelEntry) -> list[str]:
    vendor = {"anthropic": "anthropic", "gemini": "google"}.get(entry.api, "openai")
    kind = "embeddings" if "embeddings" in entry.features else "models"
    return [f"pydantic_ai.{kind}.{vendor}", *[f"{vendor}.resources"] * (vendor != "google")]


def chat_model(entry: ModelEntry, key: str, http: httpx2.AsyncClient) -> Model:
    if entry.api == "gemini":
        from pydantic_ai.models.google import GoogleModel

        return GoogleModel(entry.model, provider=_google(entry, key, http))
    return (_anthropic if entry.api == "anthropic" else _openai)(entry, key, http)


def embedding_model(entry: ModelEntry, key: str, http: httpx2.AsyncClient) -> EmbeddingModel:
    if entry.api == "gemini":
        from pydantic_ai.embeddings.google import GoogleEmbeddingModel

        return GoogleEmbeddingModel(entry.model, provider=_google(entry, key, http))
    from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = _openai_client(entry, _base_url(entry), key, http)
    return OpenAIEmbeddingModel(entry.model, provider=OpenAIProvider(openai_client=client))


def is_azure(entry: ModelEntry) -> bool:
    url = urlsplit(entry.url)
    return entry.api == "azure" or bool(url.query or re.fullmatch(AZURE_HOSTS, str(url.hostname)))


def _openai(entry: ModelEntry, key: str, http: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    known: Any = OpenAIProvider.model_profile(entry.model)
    name, base = entry.model, _base_url(entry)
    uses_responses = (
        entry.api == "openai-responses"
        or urlsplit(entry.url).path.endswith("/responses")
        or known.get("openai_chat_function_tools_require_reasoning_off")
    )
    if uses_responses and (deployment := re.search(_DEPLOYMENT, base)):
        # The URL's version may be older than that API. This path needs none.
        name, base = deployment[1], f"{base[: deployment.start()]}/v1"
    kind: Any = AzureProvider if is_azure(entry) else OpenAIProvider
    provider = kind(openai_client=_openai_client(entry, base, key, http))
    if uses_responses:
        # A deployment's name says nothing of its model. With `store`, the vendor would keep a run.
        profile, settings = kind.model_profile(entry.model), {"openai_store": False}
        return OpenAIResponsesModel(name, provider=provider, profile=profile, settings=settings)  # type: ignore[arg-type]
    # The vendor refuses `max_tokens` for some models. Other servers may ignore its newer name.
    is_vendor = is_azure(entry) or str(urlsplit(base).hostname).endswith("api.openai.com")
    older: Any = None if is_vendor else {"openai_chat_supports_max_completion_tokens": False}
    return OpenAIChatModel(name, provider=provider, profile=older)


def _base_url(entry: ModelEntry) -> str:
    """Azure's portal shows a resource's address, and the whole URL of an operation. Both work."""
    url = urlsplit(entry.url)
    path = re.sub(r"(/chat/completions|/responses|/embeddings)?/*$", "", url.path, count=1)
    if is_azure(entry) and path in ("", "/openai"):
        path = f"/openai/deployments/{entry.model}" if url.query else "/openai/v1"
    return f"{url.scheme}://{url.netloc}{path}"


def _openai_client(
    entry: ModelEntry, base: str, key: str, http: httpx2.AsyncClient
) -> "AsyncOpenAI":
    from openai import AsyncOpenAI

    return AsyncOpenAI(
        base_url=base,
        api_key=key,
        default_query={} if base.endswith("/v1") else dict(parse_qsl(urlsplit(entry.url).query)),
        default_headers={"api-key": key} if is_azure(entry) else None,
        max_retries=0,
        http_client=http,
    )


def _anthropic(entry: ModelEntry, key: str, http: httpx2.AsyncClient) -> Model:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = entry.url.rstrip("/").removesuffix("/v1")
    client = AsyncAnthropic(base_url=url, api_key=key, max_retries=0, http_client=http)
    return AnthropicModel(entry.model, provider=AnthropicProvider(anthropic_client=client))


def _google(entry: ModelEntry, key: str, http: httpx2.AsyncClient) -> Any:
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.providers.google import GoogleProvider

    url, once = re.sub(r"(/v1(beta)?)?/*$", "", entry.url, count=1), HttpRetryOptions(attempts=1)
    return GoogleProvider(api_key=key, base_url=url, http_client=http, retry_options=once)
