--
-- PostgreSQL database dump
--

\restrict j6BG6HzPnjD1PWB1hluRBnIjZtPjNYeh00LkTE6DhEUdhSmyEQKm7m9bNhMiL1L

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: agents; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.agents (
    ref text NOT NULL COLLATE pg_catalog."C",
    revision text NOT NULL,
    payer text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    project text,
    namespace text COLLATE pg_catalog."C",
    reasoning text,
    origin text
);


--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: announcements; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.announcements (
    key text NOT NULL COLLATE pg_catalog."C",
    channel text NOT NULL COLLATE pg_catalog."C",
    created double precision NOT NULL,
    due double precision,
    tries integer NOT NULL,
    body text NOT NULL
);


--
-- Name: approvals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.approvals (
    serial bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    run text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    created double precision NOT NULL,
    decided double precision,
    due double precision,
    body text NOT NULL
);


--
-- Name: approvals_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.approvals_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: approvals_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.approvals_serial_seq OWNED BY public.approvals.serial;


--
-- Name: bindings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.bindings (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    address text NOT NULL,
    bound bigint NOT NULL,
    caught_up boolean NOT NULL,
    owner text COLLATE pg_catalog."C"
);


--
-- Name: inputs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.inputs (
    run text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL
);


--
-- Name: memories; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.memories (
    id text NOT NULL COLLATE pg_catalog."C",
    audience text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL COLLATE pg_catalog."C",
    created double precision NOT NULL,
    expires double precision NOT NULL,
    size bigint NOT NULL,
    text text NOT NULL,
    is_exposed boolean NOT NULL
);


--
-- Name: messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.messages (
    run text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    body bytea NOT NULL
);


--
-- Name: notices; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.notices (
    approval text NOT NULL COLLATE pg_catalog."C",
    opened double precision NOT NULL,
    number integer NOT NULL,
    due double precision
);


--
-- Name: packages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.packages (
    name text NOT NULL COLLATE pg_catalog."C",
    agent_id text NOT NULL COLLATE pg_catalog."C",
    is_sme boolean NOT NULL,
    value_count integer NOT NULL,
    applied_fingerprint text NOT NULL,
    mailbox text,
    live text NOT NULL
);


--
-- Name: permits; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.permits (
    serial bigint NOT NULL,
    agent text NOT NULL COLLATE pg_catalog."C",
    until double precision NOT NULL
);


--
-- Name: permits_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.permits_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: permits_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.permits_serial_seq OWNED BY public.permits.serial;


--
-- Name: promotions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.promotions (
    serial bigint NOT NULL,
    agent_id text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL
);


--
-- Name: promotions_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.promotions_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: promotions_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.promotions_serial_seq OWNED BY public.promotions.serial;


--
-- Name: received; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.received (
    binding text NOT NULL COLLATE pg_catalog."C",
    validity bigint NOT NULL,
    uid bigint NOT NULL,
    mark text NOT NULL COLLATE pg_catalog."C",
    arrived double precision NOT NULL,
    run text COLLATE pg_catalog."C",
    taken double precision
);


--
-- Name: replays; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.replays (
    key text NOT NULL COLLATE pg_catalog."C",
    request_hash text NOT NULL,
    status integer NOT NULL,
    created double precision NOT NULL,
    team text NOT NULL COLLATE pg_catalog."C",
    size bigint NOT NULL,
    body bytea NOT NULL
);


--
-- Name: replicas; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.replicas (
    id text NOT NULL COLLATE pg_catalog."C",
    lease_until double precision NOT NULL
);


--
-- Name: runs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.runs (
    serial bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL COLLATE pg_catalog."C",
    conversation text NOT NULL COLLATE pg_catalog."C",
    root text NOT NULL COLLATE pg_catalog."C",
    is_mail boolean NOT NULL,
    created double precision NOT NULL,
    updated double precision NOT NULL,
    spent bigint NOT NULL,
    size bigint NOT NULL,
    weight bigint NOT NULL,
    fence integer NOT NULL,
    ended double precision,
    parent text COLLATE pg_catalog."C",
    request text COLLATE pg_catalog."C",
    waits_for text COLLATE pg_catalog."C",
    owner text COLLATE pg_catalog."C",
    deadline double precision,
    seconds_left double precision,
    effect text,
    permit_until double precision,
    failure text,
    body text NOT NULL,
    not_before double precision,
    version text COLLATE pg_catalog."C",
    person text COLLATE pg_catalog."C",
    trial text COLLATE pg_catalog."C"
);


--
-- Name: runs_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.runs_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: runs_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.runs_serial_seq OWNED BY public.runs.serial;


--
-- Name: schedules; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.schedules (
    agent text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    due double precision NOT NULL,
    wake double precision NOT NULL
);


--
-- Name: sent; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sent (
    serial bigint NOT NULL,
    at double precision NOT NULL,
    agent text COLLATE pg_catalog."C",
    recipient text COLLATE pg_catalog."C",
    message_id text COLLATE pg_catalog."C"
);


--
-- Name: sent_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.sent_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: sent_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.sent_serial_seq OWNED BY public.sent.serial;


--
-- Name: settings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.settings (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    stamp bigint NOT NULL,
    body text NOT NULL
);


--
-- Name: spend; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.spend (
    agent text NOT NULL COLLATE pg_catalog."C",
    day text NOT NULL COLLATE pg_catalog."C",
    spent bigint NOT NULL
);


--
-- Name: steps; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.steps (
    run text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    body text NOT NULL
);


--
-- Name: totals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.totals (
    agent text NOT NULL COLLATE pg_catalog."C",
    day text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL COLLATE pg_catalog."C",
    revision integer NOT NULL,
    version text NOT NULL COLLATE pg_catalog."C",
    runs bigint NOT NULL,
    failed bigint NOT NULL,
    cancelled bigint NOT NULL,
    resolved bigint NOT NULL,
    escalated bigint NOT NULL,
    timed bigint NOT NULL,
    milliseconds bigint NOT NULL,
    approved bigint NOT NULL,
    edited bigint NOT NULL,
    calls bigint NOT NULL,
    failed_calls bigint NOT NULL,
    spent bigint NOT NULL
);


--
-- Name: trials; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.trials (
    id text NOT NULL COLLATE pg_catalog."C",
    agent text NOT NULL COLLATE pg_catalog."C",
    team text NOT NULL COLLATE pg_catalog."C",
    created double precision NOT NULL,
    size bigint NOT NULL,
    progress text NOT NULL,
    candidate text NOT NULL
);


--
-- Name: usage; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage (
    kind text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    open_runs bigint NOT NULL,
    kept bigint NOT NULL,
    ended bigint NOT NULL
);


--
-- Name: uses; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.uses (
    agent text NOT NULL COLLATE pg_catalog."C",
    what text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: vectors; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.vectors (
    space text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    team text COLLATE pg_catalog."C",
    expires double precision,
    size bigint NOT NULL,
    vector real[] NOT NULL
);


--
-- Name: versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.versions (
    serial bigint NOT NULL,
    agent_id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    unregistered_at text,
    body text NOT NULL
);


--
-- Name: versions_serial_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.versions_serial_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: versions_serial_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.versions_serial_seq OWNED BY public.versions.serial;


--
-- Name: approvals serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals ALTER COLUMN serial SET DEFAULT nextval('public.approvals_serial_seq'::regclass);


--
-- Name: permits serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.permits ALTER COLUMN serial SET DEFAULT nextval('public.permits_serial_seq'::regclass);


--
-- Name: promotions serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.promotions ALTER COLUMN serial SET DEFAULT nextval('public.promotions_serial_seq'::regclass);


--
-- Name: runs serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs ALTER COLUMN serial SET DEFAULT nextval('public.runs_serial_seq'::regclass);


--
-- Name: sent serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sent ALTER COLUMN serial SET DEFAULT nextval('public.sent_serial_seq'::regclass);


--
-- Name: versions serial; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.versions ALTER COLUMN serial SET DEFAULT nextval('public.versions_serial_seq'::regclass);


--
-- Data for Name: agents; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.agents (ref, revision, payer, size, project, namespace, reasoning, origin) FROM stdin;
package/clerk	21446349e3fe4f69	key/admin	661	\N	\N	\N	{"revision":null,"commit":null,"namespace":null}
\.


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0005
\.


--
-- Data for Name: announcements; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.announcements (key, channel, created, due, tries, body) FROM stdin;
\.


--
-- Data for Name: approvals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.approvals (serial, id, run, agent, status, created, decided, due, body) FROM stdin;
1	c53578e5-cbd8-423e-a7c6-2bc813b61666	edd947d7-efbb-4ecc-bbea-1034d5027744	package/clerk	pending	1798685470.5565977	\N	1799290270.5565977	{"kind":"tool-call:pending","title":"Call pay_invoice","subject":{"toolId":"pay_invoice","toolVersion":"","callId":"call_deb4da20d2a44d809d7c2d857416528e","arguments":{"invoice":"A-1","usd":40},"untrusted":{"message":"This run has read untrusted text, in the result of add_note. This tool has no guard.","exposedBy":"the result of add_note","doubts":[]}},"role":"standard","is_separate":false,"seconds":604800,"escalates":false,"namespace":null,"decided_by":null,"decider":null,"through_key":null,"edited":null,"decider_role":null,"rationale":null,"escalated_from":null,"escalated_to":null,"notice_failure":null}
\.


--
-- Data for Name: bindings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.bindings (id, agent, address, bound, caught_up, owner) FROM stdin;
\.


--
-- Data for Name: inputs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.inputs (run, body) FROM stdin;
edd947d7-efbb-4ecc-bbea-1034d5027744	{"message":"Go on.","parameters":{},"input":null,"mail":null,"correspondents":[],"is_automatic":false,"images":[],"is_partial":false,"note":"","used_before":[],"after_untrusted":"allow","canned":{},"judge":null}
\.


--
-- Data for Name: memories; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.memories (id, audience, agent, team, created, expires, size, text, is_exposed) FROM stdin;
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.messages (run, number, body) FROM stdin;
edd947d7-efbb-4ecc-bbea-1034d5027744	0	\\x7b227061727473223a5b7b22746f6f6c5f6e616d65223a226164645f6e6f7465222c2261726773223a227b5c22746578745c223a205c22412d31206973206475652e5c227d222c22746f6f6c5f63616c6c5f6964223a2263616c6c5f3030346636636566303765333439343138633665636461326531623265626461222c22706172745f6b696e64223a22746f6f6c2d63616c6c227d5d2c227573616765223a7b22696e7075745f746f6b656e73223a3130302c2263616368655f77726974655f746f6b656e73223a302c2263616368655f77726974655f31685f746f6b656e73223a302c2263616368655f726561645f746f6b656e73223a302c226f75747075745f746f6b656e73223a32302c226f75747075745f726561736f6e696e675f746f6b656e73223a302c22696e7075745f617564696f5f746f6b656e73223a302c2263616368655f617564696f5f726561645f746f6b656e73223a302c226f75747075745f617564696f5f746f6b656e73223a302c22617564696f5f7365636f6e6473223a302e302c2264657461696c73223a7b2265787472615f726561736f6e696e675f746f6b656e73223a307d7d2c226d6f64656c5f6e616d65223a227363726970746564222c2274696d657374616d70223a22323032362d31322d33315430323a35313a31302e3530343932375a222c22726571756573745f74696d657374616d70223a22323032362d31322d33315430323a35313a31302e3437323930315a222c226475726174696f6e223a225054302e30353233303853222c226b696e64223a22726573706f6e7365222c2270726f76696465725f6e616d65223a226f70656e6169222c2270726f76696465725f75726c223a22687474703a2f2f3132372e302e302e313a34323937312f76312f222c2263616e6f6e6963616c5f73797374656d223a226f70656e6169222c2270726f76696465725f64657461696c73223a7b2266696e6973685f726561736f6e223a2273746f70227d2c2270726f76696465725f726573706f6e73655f6964223a227363726970746564222c2266696e6973685f726561736f6e223a2273746f70222c227374617465223a22636f6d706c657465227d
edd947d7-efbb-4ecc-bbea-1034d5027744	1	\\x7b227061727473223a5b7b22746f6f6c5f6e616d65223a226164645f6e6f7465222c22636f6e74656e74223a224e6f7465642e222c22746f6f6c5f63616c6c5f6964223a2263616c6c5f3030346636636566303765333439343138633665636461326531623265626461222c2274696d657374616d70223a22323032362d31322d33315430323a35313a31302e3534313033315a222c226f7574636f6d65223a2273756363657373222c22706172745f6b696e64223a22746f6f6c2d72657475726e227d5d2c226b696e64223a2272657175657374222c227374617465223a22636f6d706c657465227d
edd947d7-efbb-4ecc-bbea-1034d5027744	2	\\x7b227061727473223a5b7b22746f6f6c5f6e616d65223a227061795f696e766f696365222c2261726773223a227b5c22696e766f6963655c223a205c22412d315c222c205c227573645c223a2034307d222c22746f6f6c5f63616c6c5f6964223a2263616c6c5f6465623464613230643261343464383039643763326438353734313635323865222c22706172745f6b696e64223a22746f6f6c2d63616c6c227d5d2c227573616765223a7b22696e7075745f746f6b656e73223a3130302c2263616368655f77726974655f746f6b656e73223a302c2263616368655f77726974655f31685f746f6b656e73223a302c2263616368655f726561645f746f6b656e73223a302c226f75747075745f746f6b656e73223a32302c226f75747075745f726561736f6e696e675f746f6b656e73223a302c22696e7075745f617564696f5f746f6b656e73223a302c2263616368655f617564696f5f726561645f746f6b656e73223a302c226f75747075745f617564696f5f746f6b656e73223a302c22617564696f5f7365636f6e6473223a302e302c2264657461696c73223a7b2265787472615f726561736f6e696e675f746f6b656e73223a307d7d2c226d6f64656c5f6e616d65223a227363726970746564222c2274696d657374616d70223a22323032362d31322d33315430323a35313a31302e3535333734315a222c22726571756573745f74696d657374616d70223a22323032362d31322d33315430323a35313a31302e3534373136345a222c226475726174696f6e223a225054302e30303734323153222c226b696e64223a22726573706f6e7365222c2270726f76696465725f6e616d65223a226f70656e6169222c2270726f76696465725f75726c223a22687474703a2f2f3132372e302e302e313a34323937312f76312f222c2263616e6f6e6963616c5f73797374656d223a226f70656e6169222c2270726f76696465725f64657461696c73223a7b2266696e6973685f726561736f6e223a2273746f70227d2c2270726f76696465725f726573706f6e73655f6964223a227363726970746564222c2266696e6973685f726561736f6e223a2273746f70222c227374617465223a22636f6d706c657465227d
\.


--
-- Data for Name: notices; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.notices (approval, opened, number, due) FROM stdin;
c53578e5-cbd8-423e-a7c6-2bc813b61666	1798685470.5565977	0	\N
\.


--
-- Data for Name: packages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.packages (name, agent_id, is_sme, value_count, applied_fingerprint, mailbox, live) FROM stdin;
clerk	011460da-bf25-4908-9401-dbcfe102df61	f	33	acd9f03ed2013bbf	\N	{"apiVersion":"provisioning.outermind.ai/v1","kind":"AgentPackage","metadata":{"name":"clerk","version":"1.0.0"},"spec":{"agent":{"friendlyName":"Invoice Desk","description":"Answers suppliers who ask when an invoice will be paid.","instructions":"You are the clerk.","agentType":"standard","supervisorEmail":"payables-lead@example.com","outbound":{"email":"internal","teams":"none","slack":"internal"},"limits":{"maxDailyUsageCost":10,"maxMonthlyUsageCost":150},"autonomy":{"level":"auto_low"},"isActive":true},"tools":{"grant":["lookup_employee","add_note","post_to_slack","pay_invoice"]},"knowledgeSources":[],"escalation":{"reviewPolicy":"approval_queue"}}}
\.


--
-- Data for Name: permits; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.permits (serial, agent, until) FROM stdin;
\.


--
-- Data for Name: promotions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.promotions (serial, agent_id, body) FROM stdin;
\.


--
-- Data for Name: received; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.received (binding, validity, uid, mark, arrived, run, taken) FROM stdin;
\.


--
-- Data for Name: replays; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.replays (key, request_hash, status, created, team, size, body) FROM stdin;
\.


--
-- Data for Name: replicas; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.replicas (id, lease_until) FROM stdin;
\.


--
-- Data for Name: runs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.runs (serial, id, agent, team, status, conversation, root, is_mail, created, updated, spent, size, weight, fence, ended, parent, request, waits_for, owner, deadline, seconds_left, effect, permit_until, failure, body, not_before, version, person, trial) FROM stdin;
1	edd947d7-efbb-4ecc-bbea-1034d5027744	package/clerk	key/key-0439b218	suspended	04615072-2249-4395-89bd-108319c20c44	edd947d7-efbb-4ecc-bbea-1034d5027744	f	1798685469.7143805	1798685470.5584707	2400000	8192	4096	5	\N	\N	\N	c53578e5-cbd8-423e-a7c6-2bc813b61666	\N	\N	\N	\N	1798685470.9430046	\N	{"project":null,"namespace":null,"revision":null,"commit":null,"started_by":"0439b218a26946a7235dcad1c5d76e7e31bb8c336fd30e1311bc7737d0c0ec4a","starter":"key-0439b218","turn":1,"request_hash":null,"may_wait":false,"delay":null,"participant":null,"retry_of":null,"test":null,"scheduled_for":null,"callers":[],"written":4835,"stored_steps":4,"stored_messages":3,"message_bytes":1869,"steps":2,"cut_model_calls":0,"seconds":0.7803164339998148,"input_tokens":200,"output_tokens":40,"retries":0,"repairs":0,"model":{"id":"scripted","model":"scripted"},"is_reviewed":false,"has_asked":true,"was_rejected":false,"approved":0,"edited":0,"calls":1,"failed_calls":0,"exposure":"the result of add_note","has_acted":true,"is_unanswered":false,"is_prompt_cut":false,"answer":null,"edited_arguments":null,"text":null,"is_cut":false,"output":null}	\N	1.0.0	\N	\N
\.


--
-- Data for Name: schedules; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.schedules (agent, id, due, wake) FROM stdin;
\.


--
-- Data for Name: sent; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sent (serial, at, agent, recipient, message_id) FROM stdin;
\.


--
-- Data for Name: settings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.settings (kind, name, stamp, body) FROM stdin;
tenant	file	1	{"tools":{"lookup_employee":{"guard":{},"risk":"read","sends":{},"trusted":false,"connection":"763b19ce","unconfined":false},"legal.fetch-contract":{"guard":{},"as":"fetch","risk":"read","sends":{},"trusted":false,"connection":"763b19ce","unconfined":false},"add_note":{"risk":"low","sends":{},"trusted":false,"connection":"763b19ce","unconfined":false},"post_to_slack":{"risk":"medium","sends":{"slack":"internal"},"trusted":false,"connection":"763b19ce","unconfined":false},"pay_invoice":{"risk":"high","sends":{},"trusted":false,"connection":"763b19ce","unconfined":false}},"models":{"scripted":{"api":"openai","model":"scripted","features":["tool-use","structured-output"],"usdPerMillionTokens":{"input":10,"output":10},"maxOutputTokens":100,"id":"scripted","connection":"6b3ca0ac"}},"keys":{"admin 0b6f":{"name":"admin","scopes":["agents.write","mailboxes.bind","escalation.configure","runs.start","runs.approve"],"ceiling":{"outbound":{},"limits":{},"capabilities":{"mailboxBinding":true,"smeAgents":true,"smeInvocationPolicyModes":["explicit_callers","all_internal_eligible"]}},"reviewerRole":"standard"},"unnamed e3bf":{"scopes":["runs.start"],"reviewerRole":"standard"},"unnamed 90ee":{"scopes":["runs.approve"],"reviewerRole":"standard"}},"guardrails":{"legal.no-advice":{"check":"forbidden-substring","values":["you should sue"],"negate":false,"min":1,"max":10}},"forbiddenInstructions":[],"knowledge":{},"facts":{},"mailboxes":{"invoices@example.com":"shared","expenses@example.com":"shared","controller@example.com":"individual","all-finance@example.com":"distribution_list"},"notify":[],"sharedKnowledge":{"departments":{},"all":[]},"mail":{"internalDomains":[]}}
pin	32775c5ede24dd4e	2	{"description":"Adds a note to the office's log.","definition":"{\\n \\"inputSchema\\": {\\n  \\"type\\": \\"object\\",\\n  \\"properties\\": {\\n   \\"text\\": {\\n    \\"type\\": \\"string\\"\\n   }\\n  },\\n  \\"required\\": [\\n   \\"text\\"\\n  ]\\n }\\n}"}
pin	8e5c4497c2b13aec	3	{"description":"Gives the text of a contract.","definition":"{\\n \\"inputSchema\\": {\\n  \\"type\\": \\"object\\",\\n  \\"properties\\": {\\n   \\"contract\\": {\\n    \\"type\\": \\"string\\"\\n   }\\n  },\\n  \\"required\\": [\\n   \\"contract\\"\\n  ]\\n }\\n}"}
pin	f3f2049c175a65c7	4	{"description":"Says what an employee does.","definition":"{\\n \\"inputSchema\\": {\\n  \\"type\\": \\"object\\",\\n  \\"properties\\": {\\n   \\"email\\": {\\n    \\"type\\": \\"string\\"\\n   }\\n  },\\n  \\"required\\": [\\n   \\"email\\"\\n  ]\\n }\\n}"}
pin	c9b7d335ffbc5ba7	5	{"description":"Pays an invoice.","definition":"{\\n \\"inputSchema\\": {\\n  \\"type\\": \\"object\\",\\n  \\"properties\\": {\\n   \\"invoice\\": {\\n    \\"type\\": \\"string\\"\\n   },\\n   \\"usd\\": {\\n    \\"type\\": \\"integer\\"\\n   }\\n  },\\n  \\"required\\": [\\n   \\"invoice\\",\\n   \\"usd\\"\\n  ]\\n }\\n}"}
pin	0614e8ea76ee361f	6	{"description":"Posts to the office's Slack.","definition":"{\\n \\"inputSchema\\": {\\n  \\"type\\": \\"object\\",\\n  \\"properties\\": {\\n   \\"text\\": {\\n    \\"type\\": \\"string\\"\\n   }\\n  },\\n  \\"required\\": [\\n   \\"text\\"\\n  ]\\n }\\n}"}
\.


--
-- Data for Name: spend; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.spend (agent, day, spent) FROM stdin;
package/clerk	2026-12-31	2400000
\.


--
-- Data for Name: steps; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.steps (run, number, body) FROM stdin;
edd947d7-efbb-4ecc-bbea-1034d5027744	0	{"type":"model","at":1798685470.235755,"model":"scripted","status":"ok","costUsd":0.0012,"inputTokens":100,"outputTokens":20,"until":1798685470.5253825}
edd947d7-efbb-4ecc-bbea-1034d5027744	1	{"type":"tool","at":1798685470.5287697,"tool":"add_note","arguments":{"text":"A-1 is due."},"status":"ok","result":"Noted.","until":1798685470.5409367}
edd947d7-efbb-4ecc-bbea-1034d5027744	2	{"type":"model","at":1798685470.5427794,"model":"scripted","status":"ok","costUsd":0.0012,"inputTokens":100,"outputTokens":20,"until":1798685470.5547385}
edd947d7-efbb-4ecc-bbea-1034d5027744	3	{"type":"approval","at":1798685470.5583887,"approvalId":"c53578e5-cbd8-423e-a7c6-2bc813b61666"}
\.


--
-- Data for Name: totals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.totals (agent, day, namespace, revision, version, runs, failed, cancelled, resolved, escalated, timed, milliseconds, approved, edited, calls, failed_calls, spent) FROM stdin;
\.


--
-- Data for Name: trials; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.trials (id, agent, team, created, size, progress, candidate) FROM stdin;
\.


--
-- Data for Name: usage; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.usage (kind, name, open_runs, kept, ended) FROM stdin;
team	key/admin	0	661	0
agent	package/clerk	1	8192	0
team	key/key-0439b218	1	8192	0
\.


--
-- Data for Name: uses; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.uses (agent, what) FROM stdin;
package/clerk	e0661b7d5452b21a77177e44fcc0004b
package/clerk	65dd6e2322f35288b4c82d1f6ec2ce25
package/clerk	ff7676d003a4331a6c753bd7465cd395
package/clerk	any model
package/clerk	30fcae28a5cad2c77d5a771e28a7318e
\.


--
-- Data for Name: vectors; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.vectors (space, digest, team, expires, size, vector) FROM stdin;
\.


--
-- Data for Name: versions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.versions (serial, agent_id, version, unregistered_at, body) FROM stdin;
\.


--
-- Name: approvals_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.approvals_serial_seq', 1, true);


--
-- Name: permits_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.permits_serial_seq', 1, false);


--
-- Name: promotions_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.promotions_serial_seq', 1, false);


--
-- Name: runs_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.runs_serial_seq', 1, true);


--
-- Name: sent_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.sent_serial_seq', 1, false);


--
-- Name: versions_serial_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.versions_serial_seq', 1, false);


--
-- Name: agents agents_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (ref);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: announcements announcements_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.announcements
    ADD CONSTRAINT announcements_pkey PRIMARY KEY (key);


--
-- Name: approvals approvals_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_id_key UNIQUE (id);


--
-- Name: approvals approvals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (serial);


--
-- Name: bindings bindings_agent_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_agent_key UNIQUE (agent);


--
-- Name: bindings bindings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.bindings
    ADD CONSTRAINT bindings_pkey PRIMARY KEY (id);


--
-- Name: inputs inputs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (run);


--
-- Name: memories memories_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.memories
    ADD CONSTRAINT memories_pkey PRIMARY KEY (id);


--
-- Name: messages messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (run, number);


--
-- Name: notices notices_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_pkey PRIMARY KEY (approval);


--
-- Name: packages packages_agent_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_agent_id_key UNIQUE (agent_id);


--
-- Name: packages packages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (name);


--
-- Name: permits permits_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.permits
    ADD CONSTRAINT permits_pkey PRIMARY KEY (serial);


--
-- Name: promotions promotions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.promotions
    ADD CONSTRAINT promotions_pkey PRIMARY KEY (serial);


--
-- Name: received received_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.received
    ADD CONSTRAINT received_pkey PRIMARY KEY (binding, validity, uid);


--
-- Name: replays replays_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (key);


--
-- Name: replicas replicas_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.replicas
    ADD CONSTRAINT replicas_pkey PRIMARY KEY (id);


--
-- Name: runs runs_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (serial);


--
-- Name: schedules schedules_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (agent, id);


--
-- Name: sent sent_message_id_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sent
    ADD CONSTRAINT sent_message_id_key UNIQUE (message_id);


--
-- Name: sent sent_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sent
    ADD CONSTRAINT sent_pkey PRIMARY KEY (serial);


--
-- Name: settings settings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.settings
    ADD CONSTRAINT settings_pkey PRIMARY KEY (kind, name);


--
-- Name: spend spend_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.spend
    ADD CONSTRAINT spend_pkey PRIMARY KEY (agent, day);


--
-- Name: steps steps_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (run, number);


--
-- Name: totals totals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (agent, day, namespace, revision, version);


--
-- Name: trials trials_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.trials
    ADD CONSTRAINT trials_pkey PRIMARY KEY (id);


--
-- Name: usage usage_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage
    ADD CONSTRAINT usage_pkey PRIMARY KEY (kind, name);


--
-- Name: uses uses_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.uses
    ADD CONSTRAINT uses_pkey PRIMARY KEY (agent, what);


--
-- Name: vectors vectors_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.vectors
    ADD CONSTRAINT vectors_pkey PRIMARY KEY (space, digest);


--
-- Name: versions versions_agent_id_version_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_agent_id_version_key UNIQUE (agent_id, version);


--
-- Name: versions versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (serial);


--
-- Name: announcements_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX announcements_by_age ON public.announcements USING btree (created);


--
-- Name: approvals_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_by_status ON public.approvals USING btree (status, serial);


--
-- Name: approvals_of_agent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_of_agent ON public.approvals USING btree (agent, status, serial);


--
-- Name: approvals_of_run; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX approvals_of_run ON public.approvals USING btree (run, serial);


--
-- Name: due_announcements; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX due_announcements ON public.announcements USING btree (channel, due) WHERE (due IS NOT NULL);


--
-- Name: due_approvals; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX due_approvals ON public.approvals USING btree (due) WHERE (due IS NOT NULL);


--
-- Name: due_notices; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX due_notices ON public.notices USING btree (due) WHERE (due IS NOT NULL);


--
-- Name: memories_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_by_expiry ON public.memories USING btree (expires);


--
-- Name: memories_of_audience; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX memories_of_audience ON public.memories USING btree (audience, created);


--
-- Name: open_runs; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX open_runs ON public.runs USING btree (root) WHERE (ended IS NULL);


--
-- Name: packages_by_kind; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX packages_by_kind ON public.packages USING btree (is_sme, name);


--
-- Name: packages_by_values; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX packages_by_values ON public.packages USING btree (value_count);


--
-- Name: promotions_of_agent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX promotions_of_agent ON public.promotions USING btree (agent_id, serial);


--
-- Name: queued_runs; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX queued_runs ON public.runs USING btree (team, agent, serial) WHERE (status = 'pending'::text);


--
-- Name: received_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX received_by_age ON public.received USING btree (binding, taken);


--
-- Name: received_by_mark; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX received_by_mark ON public.received USING btree (binding, mark);


--
-- Name: received_by_run; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX received_by_run ON public.received USING btree (run) WHERE (run IS NOT NULL);


--
-- Name: replays_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX replays_by_age ON public.replays USING btree (created);


--
-- Name: runs_by_deadline; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_by_deadline ON public.runs USING btree (deadline) WHERE (deadline IS NOT NULL);


--
-- Name: runs_by_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_by_end ON public.runs USING btree (ended) WHERE (ended IS NOT NULL);


--
-- Name: runs_by_request; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX runs_by_request ON public.runs USING btree (request) WHERE (request IS NOT NULL);


--
-- Name: runs_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_by_status ON public.runs USING btree (status, serial);


--
-- Name: runs_of_agent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_agent ON public.runs USING btree (agent, status, serial);


--
-- Name: runs_of_agent_by_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_agent_by_end ON public.runs USING btree (agent, ended);


--
-- Name: runs_of_conversation; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_conversation ON public.runs USING btree (conversation, serial);


--
-- Name: runs_of_parent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_parent ON public.runs USING btree (parent, serial) WHERE (parent IS NOT NULL);


--
-- Name: runs_of_person; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_person ON public.runs USING btree (person, serial) WHERE (person IS NOT NULL);


--
-- Name: runs_of_team_by_end; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX runs_of_team_by_end ON public.runs USING btree (team, ended) WHERE (ended IS NOT NULL);


--
-- Name: schedules_by_wake; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX schedules_by_wake ON public.schedules USING btree (wake);


--
-- Name: sent_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sent_by_age ON public.sent USING btree (at);


--
-- Name: sent_to; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sent_to ON public.sent USING btree (agent, recipient, at);


--
-- Name: settings_by_stamp; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX settings_by_stamp ON public.settings USING btree (stamp);


--
-- Name: spend_by_day; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX spend_by_day ON public.spend USING btree (day);


--
-- Name: totals_by_day; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX totals_by_day ON public.totals USING btree (day);


--
-- Name: trials_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX trials_by_age ON public.trials USING btree (created);


--
-- Name: trials_of_agent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX trials_of_agent ON public.trials USING btree (agent, created);


--
-- Name: users; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX users ON public.uses USING btree (what);


--
-- Name: vectors_by_expiry; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX vectors_by_expiry ON public.vectors USING btree (expires) WHERE (expires IS NOT NULL);


--
-- Name: approvals approvals_run_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: inputs inputs_run_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: messages messages_run_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- Name: notices notices_approval_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notices
    ADD CONSTRAINT notices_approval_fkey FOREIGN KEY (approval) REFERENCES public.approvals(id) ON DELETE CASCADE;


--
-- Name: received received_binding_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.received
    ADD CONSTRAINT received_binding_fkey FOREIGN KEY (binding) REFERENCES public.bindings(id) ON DELETE CASCADE;


--
-- Name: received received_run_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.received
    ADD CONSTRAINT received_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id) ON DELETE SET NULL;


--
-- Name: steps steps_run_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.steps
    ADD CONSTRAINT steps_run_fkey FOREIGN KEY (run) REFERENCES public.runs(id) ON DELETE CASCADE;


--
-- PostgreSQL database dump complete
--

\unrestrict j6BG6HzPnjD1PWB1hluRBnIjZtPjNYeh00LkTE6DhEUdhSmyEQKm7m9bNhMiL1L

