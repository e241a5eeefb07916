-- The role that bamboo connects as. Give it a password afterwards, with psql's \password bamboo_alerts.
CREATE ROLE bamboo_alerts LOGIN CONNECTION LIMIT 10;
ALTER ROLE bamboo_alerts SET statement_timeout = '10s';
ALTER ROLE bamboo_alerts SET lock_timeout = '2s';

-- Whatever it reads goes to the model, and may go to the chat. So it cannot read a task's payload.
GRANT SELECT ON workers TO bamboo_alerts;
GRANT SELECT (id, queue, status, worker, attempts, started_at) ON tasks TO bamboo_alerts;

-- Even with an approval it can change only these two columns, and can neither add a row nor delete one.
GRANT UPDATE (status, worker) ON tasks TO bamboo_alerts;
