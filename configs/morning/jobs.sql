CREATE TABLE jobs (id serial PRIMARY KEY, name text NOT NULL, status text NOT NULL, error text, finished_at timestamptz NOT NULL DEFAULT now());
INSERT INTO jobs (name, status, error) VALUES
  ('send-invoices', 'ok', NULL),
  ('nightly-export', 'failed', 'no space left on device'),
  ('sync-prices', 'failed', 'certificate has expired');
