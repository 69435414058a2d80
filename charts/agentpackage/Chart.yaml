apiVersion: v2
name: agentpackage
description: Keeps hosted AI agents equal to what Git declares
type: application
version: 0.3.0
appVersion: 0.3.0
# The admission policies use CEL's two-variable comprehensions.
kubeVersion: ">=1.33.0-0"
