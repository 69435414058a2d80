// The vendor's real HTTP app on loopback, over the stand-ins in stores.mjs.
// Environment: PORT; AUTHZ=1 to deny an id that was never published; RPM to limit the rate.
import http from 'node:http';
import { randomUUID } from 'node:crypto';
import { createApp } from '@kindgi/api';
import { createStubAppBindings } from '@kindgi/api/testing';
import { makeInMemoryProjectBinding } from '@kindgi/platform';
import * as stores from './stores.mjs';

const { PORT, AUTHZ, RPM } = process.env;
const tenantId = randomUUID();
const { projects, memberships } = makeInMemoryProjectBinding();
await projects.create(tenantId, { name: 'Default', slug: 'default', isDefault: true });
await projects.create(tenantId, { name: 'Other', slug: 'other' });

const gates = {};
const releases = stores.releases(gates);
const registries = { agent: stores.registry('agent', releases.pinsOf), tool: stores.registry('tool') };
const guardrails = stores.guardrails();

async function check(_principal, action, { type, id }) {
  const allowed = !registries[type] || registries[type].all(id).length > 0;
  const evidence = { action, relation: '', resource: `${type}:${id}`, actorSubject: '' };
  return { allowed, reason: allowed ? 'ok' : 'no tuple', evidence };
}

async function reachable({ ref, fromProjectId }) {
  const row = ref.kind === 'guardrail' ? guardrails.byId.get(ref.id) : registries[ref.kind]?.all(ref.id)[0];
  return ref.kind === 'check' || row?.projectId === fromProjectId;
}

const stubs = createStubAppBindings();
const checkBatch = (principal, action, items) => Promise.all(items.map((i) => check(principal, action, i)));
const getTenant = async () => ({ limits: { apiRequestsPerMinute: Number(RPM) } });
const app = createApp({
  ...stubs,
  runHandler: {},
  resolveToken: async (token) => (token === 'vendor-key' ? { tenantId, serviceAccountId: 'tests', tokenId: 'tests' } : null),
  projectBinding: projects,
  projectMembershipBinding: memberships,
  agentRegistry: registries.agent,
  toolRegistry: registries.tool,
  guardrailRegistry: guardrails,
  agentReleases: releases,
  referenceScope: { reachable },
  ...(AUTHZ && { authz: { fgaApiUrl: '', authzCheckBinding: { check, checkBatch } } }),
  ...(RPM && { tenantLimits: {}, tenantHierarchyBinding: { ...stubs.tenantHierarchyBinding, getTenant } }),
});

// What the platform's own admins and reviewers would do.
const controls = {
  '/stand-in/gate': ({ agentId, status }) => { gates[agentId] = status; },
  '/stand-in/gate-policy': releases.addPolicy,
  '/stand-in/approve': ({ agentId }) => releases.approve(agentId),
};

http.createServer(async (request, response) => {
  const chunks = await request.toArray();
  const body = chunks.length ? Buffer.concat(chunks) : undefined;
  if (controls[request.url]) {
    controls[request.url](JSON.parse(body));
    response.end('{}');
    return;
  }
  const { method, headers } = request;
  const answer = await app.fetch(new Request(`http://127.0.0.1${request.url}`, { method, headers, body }));
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  response.end(Buffer.from(await answer.arrayBuffer()));
}).listen(Number(PORT), '127.0.0.1');
