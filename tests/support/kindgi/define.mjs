// Reads a JSON list of specs, and writes whether the vendor's defineAgent takes each one.
import { readFileSync } from 'node:fs';
import { defineAgent } from '@kindgi/agents';

function isTaken(spec) {
  try {
    return defineAgent(spec).kind === 'ok';
  } catch {
    return false;
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, 'utf8')).map(isTaken)));
