obj.metadata.annotations = obj.metadata.annotations or {}
-- Any new value will do, and this one changes with each write.
obj.metadata.annotations["agentpackage.dev/sync"] = obj.metadata.resourceVersion
return obj
