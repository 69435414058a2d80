obj.metadata.annotations["agentpackage.dev/stop"] = nil
obj.metadata.annotations["agentpackage.dev/stopped-by"] = nil
-- An empty table would be encoded as a list.
if next(obj.metadata.annotations) == nil then
  obj.metadata.annotations = nil
end
return obj
