"""What a model call costs, and the most that it can cost, in the ledger's units."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from pydantic_ai.messages import BinaryContent, ToolCallPart

from agentpackage.resources.run_settings import ModelEntry
from agentpackage.runtime.failure import RunError
from agentpackage.runtime.models.client import Prompt
from agentpackage.runtime.store.spend import UNITS

# Tokens that a server adds: to each request, to each part of it, and to explain tools to a model.
PER_REQUEST, PER_PART, FOR_TOOLS = 128, 32, 800
# For an image of the largest size that we send. One model counts 33 times what its kin do.
PER_IMAGE, PER_IMAGE_ON_4O_MINI = 5000, 50_000
SMALLEST_CONTEXT = 2048
# Chinese and Japanese have no spaces, and hardly a token of theirs has over three characters.
_WORD = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W_\u3040-\u9fff]+")


def most_input(model: ModelEntry, prompt: Prompt) -> int:
    """No tokenizer makes more tokens than a text has bytes."""
    texts, images = _contents(prompt)
    per_image = PER_IMAGE_ON_4O_MINI if "4o-mini" in model.model else PER_IMAGE
    return most_tokens(texts) + per_image * images + FOR_TOOLS * bool(prompt.tools)


def most_tokens(texts: Sequence[str]) -> int:
    return PER_REQUEST + sum(len(text.encode(errors="replace")) + PER_PART for text in texts)


def was_cut(prompt: Prompt, most: int, tokens_read: int) -> bool:
    """Whether a server has read fewer tokens than the prompt has words, as Ollama does when it
    drops what does not fit. `most` is the prompt's `most_input`."""
    if not SMALLEST_CONTEXT / 2 <= tokens_read < most / 4:
        return False
    words = (len(_WORD.findall(text)) for text in _contents(prompt)[0])
    return tokens_read < 0.9 * sum(words)


def _contents(prompt: Prompt) -> tuple[list[str], int]:
    """Its texts, and how many images it has."""
    texts, images = [prompt.instructions], 0
    for part in (part for message in prompt.messages for part in message.parts):
        # Reasoning goes back to its vendor encrypted, and is billed as input.
        if sealed := getattr(part, "signature", None) or getattr(part, "provider_details", None):
            texts.append(str(sealed))
        if isinstance(part, ToolCallPart):
            texts.append(json.dumps([part.tool_call_id, part.tool_name, part.args]))
            continue
        content = getattr(part, "content", "")
        items = content if isinstance(content, list) else [content]
        said = [str(item) for item in items if not isinstance(item, BinaryContent)]
        texts.append(getattr(part, "tool_call_id", "") + "".join(said))
        images += len(items) - len(said)
    texts += (json.dumps([t.name, t.description, t.parameters_json_schema]) for t in prompt.tools)
    return texts, images


def cost(model: ModelEntry, input_tokens: int, output_tokens: int, **cached: int) -> int:
    if prices := model.usd_per_million_tokens:
        dollars = (
            Decimal(str(prices.input)) * input_tokens + Decimal(str(prices.output)) * output_tokens
        ) / 10**6
    else:
        dollars = _listed(model, input_tokens=input_tokens, output_tokens=output_tokens, **cached)
    return math.ceil(dollars * UNITS)


def worst(model: ModelEntry, input_tokens: int, output_tokens: int) -> int:
    """Some vendors charge more for input that they choose to cache."""
    cached = cost(model, input_tokens, output_tokens, cache_write_tokens=input_tokens)
    return max(cost(model, input_tokens, output_tokens), cached)


def affordable(model: ModelEntry, input_tokens: int, room: float, reasoning: int) -> int:
    """The longest answer, in tokens, whose worst cost fits beside so many tokens of reasoning."""
    if worst(model, input_tokens, reasoning + model.max_output_tokens) <= room:
        return model.max_output_tokens
    lengths = range(reasoning + 1, reasoning + model.max_output_tokens)
    return bisect_right(lengths, room, key=lambda length: worst(model, input_tokens, length))


def _listed(model: ModelEntry, **tokens: int) -> Decimal:
    from genai_prices import Usage, calc_price  # Its table is large, and often not needed.

    usage = Usage(**tokens)
    with suppress(LookupError):
        return calc_price(usage, model.model, provider_api_url=model.url).total_price
    with suppress(LookupError):  # The URL may be a gateway's, so go by the model's name alone.
        return calc_price(usage, model.model).total_price
    message = f"the price of {model.model} is not known; give its usdPerMillionTokens"
    raise RunError("price-unknown", f"{message} in the model's entry")
