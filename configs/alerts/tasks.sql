-- These stand for your application's tables. Task 2 is stuck, since its worker has died.
CREATE TABLE workers (
  name         text PRIMARY KEY,
  last_seen_at timestamptz NOT NULL
);

CREATE TABLE tasks (
  id         bigint PRIMARY KEY,
  queue      text NOT NULL,
  status     text NOT NULL CHECK (status IN ('queued', 'running', 'done', 'failed')),
  worker     text REFERENCES workers,
  attempts   integer NOT NULL DEFAULT 0,
  started_at timestamptz,
  payload    jsonb NOT NULL
);

INSERT INTO workers (name, last_seen_at) VALUES
  ('worker-a', now()),
  ('worker-b', now() - interval '50 minutes');

INSERT INTO tasks (id, queue, status, worker, attempts, started_at, payload) VALUES
  (1, 'invoices', 'done',    'worker-a', 1, now() - interval '2 hours',    '{"customer": 17}'),
  (2, 'invoices', 'running', 'worker-b', 1, now() - interval '55 minutes', '{"customer": 23}'),
  (3, 'exports',  'running', 'worker-a', 1, now() - interval '1 minute',   '{"customer": 42}');
