local stopped = (obj.metadata.annotations or {})["agentpackage.dev/stop"] ~= nil
return {
  sync = {disabled = false},
  stop = {disabled = stopped},
  start = {disabled = not stopped},
}
