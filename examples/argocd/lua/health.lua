local status = obj.status or {}
local found = {}
for _, condition in ipairs(status.conditions or {}) do
  found[condition.type] = condition
end
local ready = found.Ready

if ready == nil or status.observedGeneration ~= obj.metadata.generation then
  return {status = "Progressing", message = "Waiting for the operator."}
end
if obj.spec.sync ~= nil and obj.spec.sync.suspend and ready.reason ~= "Stopped" then
  return {status = "Suspended", message = "spec.sync.suspend is true."}
end
if found.Stalled ~= nil then
  return {status = "Degraded", message = ready.message}
end
if found.Reconciling ~= nil then
  return {status = "Progressing", message = ready.message}
end
if ready.status ~= "True" then
  return {status = "Suspended", message = ready.message}
end
if found.Drifted ~= nil and found.Drifted.status == "True" then
  return {status = "Healthy", message = found.Drifted.message}
end
return {status = "Healthy", message = ready.message}
