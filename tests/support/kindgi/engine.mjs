// Reads {render, check, route, converse}, each a list of cases, and writes what the vendor's
// engine makes of each. The wheel lacks storage and the kernel that walks a flow, so those two
// are here. Every step of a turn is the vendor's own handler.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { defineAgent, invokeAgent, renderInstructions } from '@kindgi/agents';
import { route } from '@kindgi/capabilities';
import { createCheckRegistry } from '@kindgi/guardrails';

const checks = createCheckRegistry();
const ok = (value) => ({ kind: 'ok', value });

function render({ template, variables: { input, ...parameters } }) {
  const result = renderInstructions({ instructions: template }, { parameters, input });
  return result.ok ? { text: result.value.rendered } : { code: result.error.code };
}

async function check({ id, config, calls, answer }) {
  const toolCalls = calls.map((name) => ({ toolId: name, toolName: name }));
  return (await checks.get(id).evaluate(config, { output: answer, toolCalls })).passed;
}

function provider({ id, model, region, features, contextWindow, usdPer1k }, invoke) {
  const cost = { promptUsdPer1kTokens: usdPer1k };
  return { metadata: { id, region, models: [{ name: model, features, contextWindow, cost }] }, invoke };
}

function choose({ models, ...wishes }) {
  const result = route({ ...wishes, providers: models.map((model) => provider(model)) });
  return result.kind === 'ok' ? result.value.provider.metadata.id : null;
}

async function walk({ flow, handlers, input }, onWait) {
  const kernel = { runId: randomUUID(), nodeOutputs: new Map(), record: (_, decide) => decide(), waitForToken: onWait };
  async function through(nodes, value) {
    for (const node of nodes) {
      value = await (node.kind === 'loop' ? repeat(node, value) : handlers.get(node.id)(value, kernel));
      kernel.nodeOutputs.set(node.id, value);
    }
    return value;
  }
  async function repeat(loop, value) {
    for (let left = loop.maxIterations; left > 0 && !value.finishedTurn; left -= 1) {
      value = await through(loop.body.nodes, value);
    }
    return { finalOutput: value };
  }
  try {
    return ok({ status: 'completed', ...(await through(flow.nodes, input)) });
  } catch (error) {
    if (!error.payload) throw error;
    return ok({ status: 'failed', failureMessage: error.message });
  }
}

function conversationOf(agent) {
  const messages = [];
  const turns = () => messages.filter((m) => m.role === 'agent' && !m.isIntermediate).length;
  return {
    getConversation: async () => ok({ agentId: agent.id, agentVersion: agent.version, turnCount: turns() }),
    readMessages: async () => ok(messages),
    appendMessage: async (message) => ok(messages[messages.push({ ...message, sequence: messages.length }) - 1]),
  };
}

// `turns` holds, for each turn, what the scripted model says at each step. The last is repeated.
async function converse({ spec, turns, guardrails, staff }) {
  const defined = defineAgent(spec);
  if (defined.kind !== 'ok') throw new Error(JSON.stringify(defined.error));
  const agent = defined.value;
  const conversationBinding = conversationOf(agent);
  const outcomes = [];
  for (const script of turns) {
    const seen = { sent: [], toolCalls: 0, reviews: 0 };
    async function invoke({ messages }) {
      const { text, calls } = script[Math.min(seen.sent.length, script.length - 1)];
      seen.sent.push(messages.slice(1).map((message) => message.role));
      const toolCalls = calls.map(([name, given]) => ({ id: randomUUID(), name, arguments: given }));
      return {
        finishReason: calls.length ? 'tool-use' : 'stop',
        message: { role: 'assistant', content: text, toolCalls },
        usage: { promptTokens: 100, completionTokens: 20 },
        costUsd: 0,
        provider: { id: 'scripted', model: 'scripted' },
      };
    }
    const tool = {
      id: spec.tools[0].id,
      version: '1.0.0',
      input: { type: 'object', properties: { email: { type: 'string' } }, required: ['email'] },
      output: { type: 'string' },
      async handler({ email }) {
        seen.toolCalls += 1;
        if (!staff[email]) throw new Error('Unknown.');
        return staff[email];
      },
    };
    async function approve() {
      seen.reviews += 1;
      return { decided: 'approve' };
    }
    const result = await invokeAgent(
      { agent, tenantId: 'tenant', projectId: 'project', conversationId: 'one', userMessage: 'Go on.' },
      {
        checks,
        guardrails,
        conversationBinding,
        runSnapshotBinding: { write: async () => ok() },
        runBinding: { runGraph: (graph) => walk(graph, approve) },
        toolRegistry: { forTenant: () => ({ resolve: () => ok({ tool, resolvedVersion: tool.version }) }) },
        providerRegistry: { list: () => [provider({ id: 'scripted', model: 'scripted', features: ['tool-use'] }, invoke)] },
      },
    );
    const { response, output, turnNumber } = result.value ?? {};
    const end = result.kind === 'ok' ? [response.content, output ?? null, turnNumber] : result.error.code;
    outcomes.push({ ...seen, end });
  }
  return outcomes;
}

const jobs = { render, check, route: choose, converse };
const answers = {};
for (const [job, cases] of Object.entries(JSON.parse(readFileSync(0, 'utf8')))) {
  answers[job] = [];
  for (const one of cases) answers[job].push(await jobs[job](one));
}
console.log(JSON.stringify(answers));
