// Stand-ins for the storage that the vendor's wheel lacks. They follow its interface comments.
import { randomUUID } from 'node:crypto';
import { latestVersion } from '@kindgi/tools';

const now = () => new Date().toISOString();
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

// The routes insist that a cursor decodes to {p: a time, i: a uuid}.
export function page(rows, { limit, cursor }) {
  const at = cursor ? JSON.parse(Buffer.from(cursor, 'base64url')).at : 0;
  const next = JSON.stringify({ p: now(), i: randomUUID(), at: at + limit });
  const more = rows.length > at + limit && { nextCursor: Buffer.from(next).toString('base64url') };
  return { data: rows.slice(at, at + limit), ...more };
}

export function registry(kind, pinsOf = () => []) {
  const idKey = `${kind}Id`;
  const byId = new Map();
  const all = (id) => byId.get(id) ?? [];
  const active = (id) => all(id).filter((row) => !row.unregisteredAt);
  const find = (input) => all(input[idKey]).find((row) => row.version === input.version);
  const latest = (id) => {
    const version = latestVersion(active(id).map((row) => row.version));
    return active(id).find((row) => row.version === version) ?? null;
  };
  return {
    all,
    get: async (input) => latest(input[idKey]),
    getVersion: async (input) => find(input) ?? null,
    headExists: async (input) => byId.has(input[idKey]),
    async list(input) {
      const ids = [...byId.keys()].sort().filter((id) => id.startsWith(input.nameFilter ?? ''));
      return page(ids.map(latest).filter(Boolean), input);
    },
    async listVersions(input) {
      return page((input.includeTombstoned ? all : active)(input[idKey]), input);
    },
    async publish({ [kind]: definition, projectId }) {
      const ref = { [idKey]: definition.id, version: definition.version };
      const owner = all(definition.id)[0]?.projectId ?? projectId;
      if (owner !== projectId) return { kind: 'project-mismatch', ...ref, projectId: owner };
      if (find(ref)) return { kind: 'already-registered', ...ref };
      const row = { ...JSON.parse(JSON.stringify(definition)), projectId };
      byId.set(definition.id, [...all(definition.id), row]);
      return { kind: 'ok', ...ref };
    },
    async unregister(input) {
      const row = find(input);
      if (!row || row.unregisteredAt) return { unregistered: false };
      const pins = pinsOf(input[idKey]).filter((pin) => pin.version === input.version);
      if (pins.length) return { unregistered: false, live: pins.map((pin) => pin.scope) };
      row.unregisteredAt = now();
      return { unregistered: true };
    },
    async reinstateVersion(input) {
      const row = find(input);
      const ref = { [idKey]: input[idKey], version: input.version };
      if (!row) return { kind: 'not-found', ...ref };
      const wasTombstoned = Boolean(row.unregisteredAt);
      delete row.unregisteredAt;
      return { kind: 'ok', ...ref, wasTombstoned };
    },
  };
}

export function guardrails() {
  const byId = new Map();
  return {
    byId,
    list: async (input) => page([...byId.values()], input),
    get: async (input) => byId.get(input.guardrailId) ?? null,
    async register({ guardrail, projectId }) {
      byId.set(guardrail.id, { ...guardrail, projectId });
      return { kind: 'ok', guardrailId: guardrail.id };
    },
  };
}

// `gates` gives, by agent id, the status that a promotion gets in place of "promoted".
export function releases(gates) {
  let pins = [];
  const promotions = [];
  const policies = [];
  const policyOf = ({ agentId, scope }) => policies.find((p) => p.agentId === agentId && same(p.scope, scope));
  const pinsOf = (agentId) => pins.filter((pin) => pin.agentId === agentId);

  function move({ agentId, scope, toVersion, id }) {
    pins = pins.filter((pin) => pin.agentId !== agentId || !same(pin.scope, scope));
    if (toVersion) pins.push({ agentId, scope, version: toVersion, promotionId: id, setAt: now() });
  }

  function record({ agentId, scope, requestedBy }, action, toVersion, status) {
    const value = {
      id: randomUUID(), agentId, scope, action, fromVersion: null, toVersion, requestedBy, status,
      createdAt: now(),
    };
    promotions.unshift(value);
    if (status === 'promoted') move(value);
    return { kind: 'ok', value };
  }

  return {
    pinsOf,
    approve(agentId) {
      const held = promotions.find((p) => p.agentId === agentId && p.status === 'pending-approval');
      held.status = 'promoted';
      move(held);
    },
    addPolicy: ({ agentId, projectId }) => policies.push({
      id: `gate-${policies.length}`, version: '1.0.0', agentId, scope: { kind: 'project', projectId }, spec: {}, createdAt: now(),
    }),
    gatePolicies: {
      resolve: async (input) => policyOf(input) ?? null,
      list: async (input) => page(policies.filter((p) => p.agentId === input.agentId), input),
    },
    live: {
      list: async (input) => pinsOf(input.agentId),
      async resolve({ agentId, projectId }) {
        const inProject = pinsOf(agentId).find((pin) => projectId && pin.scope.projectId === projectId);
        return inProject ?? pinsOf(agentId).find((pin) => pin.scope.kind === 'tenant') ?? null;
      },
    },
    promotions: {
      list: async (input) => page(promotions.filter((p) => p.agentId === input.agentId), input),
      request: async (input) => record(input, 'promote', input.version, gates[input.agentId] ?? 'promoted'),
      async unpin(input) {
        const error = { code: 'gate-policy-needs-pin', message: 'A gated scope keeps its own pin.' };
        return policyOf(input) ? { kind: 'err', error } : record(input, 'unpin', null, 'promoted');
      },
    },
  };
}
