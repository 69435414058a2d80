"""Runs agents. Each limit that an agent declares is enforced, or its run is refused.

`engine` schedules runs, and `loop` carries one out. Both look up the agent's `limits` again before
each action, so a narrowing or a stop reaches a run that is under way.
"""

import os

# pydantic-ai would otherwise ask its makers' server for news of a release.
os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"
