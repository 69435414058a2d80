"""All that the platform stores, and all its SQL. The same statements serve SQLite and Postgres.

A transaction is a plain function of a `Transaction`, which `Database` calls. It cannot await, so no
lock is ever held across a call to a model or a tool, and it can be called again after a failure.

Rows are locked in one order: an agent, the first run of a chain of SME calls, any other run, an
agent's `totals`, and last the counters of `usage`.
"""
