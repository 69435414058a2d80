obj.metadata.annotations = obj.metadata.annotations or {}
obj.metadata.annotations["agentpackage.dev/stop"] = "from Argo CD"
return obj
