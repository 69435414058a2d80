apiVersion: v2
name: finance-agents
description: A team's agents, for staging and production
version: 1.0.0
