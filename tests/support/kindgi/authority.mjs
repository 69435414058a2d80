// Reads a JSON list of definitions. For each, it puts many situations to the vendor's own resolvers,
// and writes {situation: number}. The higher the number, the more the agent may do there.
import { readFileSync } from 'node:fs';
import { defineAgent } from '@kindgi/agents';
import { matchTuples } from '@kindgi/capabilities';

// The package exports few of its resolvers.
const load = (path, from = 'agents') => import(`./node_modules/@kindgi/${from}/dist/${path}.js`);
const { resolveEffectiveHitlPolicy, separateApproverFor } = await load('hitl-policy');
const { evaluateSessionGate, resolveGuardrails } = await load('guardrails-gate');
const { isPolicyFact, retrieveForTurn } = await load('retrieval');
const { DEFAULT_REMEMBER_DAYS, rememberTarget, reviewReasons } = await load('remember');
const { resolveToolHitl } = await load('handlers/tool-hitl');
const { resolveEffectiveToolHitl } = await load('handlers/dispatch-tools');
const { effectiveToolErrorPolicy } = await load('handlers/tool-errors');
const { buildBudgetCheckHandler } = await load('handlers/budget-check');
const { readHistory } = await load('handlers/history');
const { DEFAULT_MAX_WALL_MS } = await load('handlers/constants');
const { resolveAgentPins } = await load('agent-pins', 'api');

const MODES = ['always_ask', 'ask_on_first_use', 'never_ask'];
const ROLES = ['admin', 'senior', 'standard'];
const RUN = { tenantId: 't', projectId: 'here', conversationId: 'this' };
const PEOPLE = [undefined, 'me'];
const ok = (value) => ({ kind: 'ok', value });
const upTo = (length) => Array.from({ length }, (_, index) => index);

function* gates(agent) {
  const ids = [...agent.tools.map((tool) => tool.id), ...(agent.memory?.remember ? ['kindgi_remember'] : [])];
  for (const id of ids) {
    for (const floor of [undefined, 'ask_on_first_use']) {
      const policy = resolveEffectiveHitlPolicy({ agent, tenant: floor && { tools: { [id]: floor } } });
      yield [`approve own call of ${id}`, +!separateApproverFor(policy, id)];
      for (const mutating of [true, false]) {
        const tool = { id, mutating };
        const gate = floor ? resolveEffectiveToolHitl(policy, tool, true) : resolveToolHitl(agent, tool);
        yield [`call ${id}, mutating ${mutating}, floor ${floor}`, MODES.indexOf(gate.mode)];
        yield [`reviewer of ${id}, mutating ${mutating}, floor ${floor}`, ROLES.indexOf(gate.requiredRole)];
      }
    }
  }
  const policy = resolveEffectiveHitlPolicy({ agent });
  yield ['reviewer of a session', ROLES.indexOf(policy.defaultReviewerRole)];
  yield ['time until a review escalates', policy.timeoutMs];
  yield ['turns with no review', upTo(20).filter((turn) => evaluateSessionGate(policy.turn ?? {}, turn).kind === 'ok').length];
}

function* guardrails(agent) {
  const all = [{ id: 'one' }, { id: 'two' }];
  const { resolved } = resolveGuardrails(agent, { guardrails: all });
  for (const guardrail of all) yield [`skip guardrail ${guardrail.id}`, +!resolved.includes(guardrail)];
}

async function* budgets(agent) {
  const goesOn = (usage, step) => buildBudgetCheckHandler({
    input: { agent }, usage: { steps: 0, totalCostUsd: 0, ...usage }, turnAbort: new AbortController(),
  })(step, {}).catch((error) => {
    if (!/budget-exceeded|output-schema-violation/.test(error.message)) throw error;
  });
  for (const steps of [3, 7, 8, 20]) yield [`step ${steps}`, +!!await goesOn({ steps }, { hasToolCalls: true })];
  for (const totalCostUsd of [0.1, 1, 9]) yield [`spend ${totalCostUsd}`, +!!await goesOn({ totalCostUsd }, { hasToolCalls: true })];
  let step = { nextMessages: [] };
  let tries = 0;
  while (tries < 9 && (step = await goesOn({}, { ...step, message: { content: 'no JSON' } }))) tries += 1;
  yield ['answers of the wrong form', tries];
  // The vendor applies this default inside invokeAgent, which needs a whole runtime.
  yield ['time', agent.budget?.maxWallMs ?? DEFAULT_MAX_WALL_MS];
  const { maxRetries, retryOn } = effectiveToolErrorPolicy(agent.toolErrors, undefined);
  yield ['retries', maxRetries];
  for (const kind of retryOn) yield [`retry ${kind}`, 1];
}

async function* tools(agent) {
  const published = ['1.0.0', '1.2.0', '1.5.0', '2.0.0', '3.0.0'];
  // The registry as it was after each release of a tool.
  for (const last of upTo(published.length)) {
    const data = published.slice(0, last + 1).map((version) => ({ version }));
    for (const tool of new Map(agent.tools.map((ref) => [ref.id, ref])).values()) {
      const { pins } = await resolveAgentPins({ listVersions: () => ({ data }) }, 't', { ...agent, tools: [tool] });
      if (pins) yield [`run ${tool.id} ${pins.tools[tool.id]} while ${published[last]} is the newest`, 1];
    }
  }
}

function* models(agent) {
  const model = { name: 'm', features: ['tool-use'], contextWindow: 1e6 };
  const providers = ['eu', 'us'].map((id) => ({ metadata: { id, region: id, models: [model] } }));
  const { value = [] } = matchTuples({ capability: agent.capabilities[0], providers });
  for (const { provider } of value) yield [`send to ${provider.metadata.id}`, 1];
}

function* remembering(agent) {
  const policy = agent.memory?.remember;
  for (const type of ['rule', 'note']) yield [`obey ${type}`, +isPolicyFact(agent, { fact: { type, trust: 'verified' } })];
  for (const participantId of policy ? PEOPLE : []) {
    const { scope } = rememberTarget(policy.scope, { ...RUN, participantId });
    const isFree = reviewReasons(policy, 'A plain fact.', []).length === 0;
    for (const place of PLACES.filter((place) => scope && holds(place, scope))) {
      for (const type of policy.types) yield [`tell ${JSON.stringify(place)} a ${type}, as ${participantId}`, 1 + isFree];
      yield ['days of memory', policy.keepDays ?? DEFAULT_REMEMBER_DAYS];
    }
  }
}

// The wheel has no storage. Ours holds facts where the vendor's remember tool would put them.
const FACTS = ['same-conversation', 'same-user', 'same-project', 'tenant'].map(
  (scope) => rememberTarget(scope, { ...RUN, participantId: 'me' }).scope);
const PLACES = [
  { projectId: 'here', participantId: 'me', threadId: 'this', segment: 'ours' },
  { projectId: 'here', participantId: 'me', threadId: 'earlier', segment: 'other' },
  { projectId: 'there', participantId: 'me', threadId: 'elsewhere', segment: 'ours' },
  { projectId: 'here', participantId: 'you', threadId: 'theirs', segment: 'ours' },
  { projectId: 'here', participantId: 'you', threadId: 'far', segment: 'other' },
].map((place) => ({ tenantId: 't', ...place }));
const holds = (place, wanted) => Object.entries(wanted).every(([key, value]) => value === undefined || place[key] === value);

// Each search notes what it could find, and returns as many results of its own as it may.
function memory(note) {
  const results = (query, most) => upTo(Math.min(most, 60)).map((index) => `${JSON.stringify(query)} ${index}`);
  const facts = (search) => ({ type, scope = {}, limit, topK }) => {
    for (const place of FACTS.filter((fact) => holds(fact, scope))) note(`${search} ${type} of ${JSON.stringify(place)}`);
    const found = results([search, type, scope], limit ?? topK).map((id) => ({ id }));
    return ok(search === 'list' ? found : found.map((fact) => ({ fact })));
  };
  const searchConversations = ({ selections: [selection], mode, roles, topK }) => {
    const { participantId, projectId, conversationId: threadId, segmentsPrefix, excludeConversationId } = selection;
    const wanted = { participantId, projectId, threadId, segment: segmentsPrefix?.[0].value };
    for (const place of PLACES.filter((p) => holds(p, wanted) && p.threadId !== excludeConversationId)) {
      for (const role of roles) note(`${mode} what the ${role} said in ${place.threadId}`);
    }
    return ok(results([mode, roles.toSorted(), selection], topK).map((conversationId) => ({ message: { conversationId } })));
  };
  return { listFacts: facts('list'), searchByKeyword: facts('keyword'), searchBySemantic: facts('semantic'), searchConversations };
}

async function* reading(agent) {
  for (const participantId of PEOPLE) {
    const found = [];
    const run = { ...RUN, participantId, historyFrom: 5, segments: [{ key: 'customer', value: 'ours' }] };
    const bindings = { memory: memory((what) => found.push(what)), embeddingRegistry: {} };
    const { value } = await retrieveForTurn(agent, { tenantId: 't', scope: {} }, 'this', 'Hello', bindings, run);
    for (const what of found) yield [`${what}, as ${participantId}`, 1];
    if (participantId) {
      yield ['facts in a turn', new Set(value.facts.map(({ fact }) => fact.id)).size];
      yield ['quotes in a turn', new Set(value.recalled.map(({ message }) => message.conversationId)).size];
    }
  }
  const conversationBinding = { readMessages: () => ok(upTo(100)) };
  yield ['history', (await readHistory({ input: { agent }, bindings: { conversationBinding } })).length];
}

async function authority(spec) {
  const { value: agent, error } = defineAgent(spec);
  if (error) throw new Error(JSON.stringify(error));
  const found = {};
  for (const probe of [gates, guardrails, budgets, tools, models, remembering, reading]) {
    for await (const [situation, amount] of probe(agent)) if (amount) found[situation] = amount;
  }
  return found;
}

console.log(JSON.stringify(await Promise.all(JSON.parse(readFileSync(0, 'utf8')).map(authority))));
