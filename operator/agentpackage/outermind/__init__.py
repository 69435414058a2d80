"""Outermind's AgentPackage document and provisioning API."""
