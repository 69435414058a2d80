"""A bare pydantic-ai agent with one MCP tool: no limits, no record and no server of its own.

It makes one run for each line that it reads, and prints the answer.
"""

import asyncio
import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider


async def main(model_url: str, office_url: str, instructions: str, tool: str) -> None:
    agent = Agent(
        OpenAIChatModel("scripted", provider=OpenAIProvider(model_url, "none")),
        instructions=instructions,
        toolsets=[MCPToolset(office_url).filtered(lambda _, offered: offered.name == tool)],
        # The scripted model wants the length under this name.
        model_settings={"extra_body": {"max_tokens": 100}},
    )
    async with agent:  # As ours does, it keeps one connection to the tool server for all runs.
        while message := sys.stdin.readline():
            print((await agent.run(message.strip())).output, flush=True)


if __name__ == "__main__":
    os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
    asyncio.run(main(*sys.argv[1:]))
