package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/preset"
)

// This file is the part of the risky list that no pattern can spell: the destructive verbs of the clients of clouds and
// databases.

// destructiveSQL matches a statement that removes or overwrites what is stored.
var destructiveSQL = sync.OnceValue(func() *regexp.Regexp {
	const objects = `table|database|schema|index|view|materialized|user|role|owned|extension|function|sequence|type|` +
		`trigger|column|constraint|partition|keyspace`
	return regexp.MustCompile(`(?i)\b(drop\s+(` + objects + `)\b|truncate\s+\w|delete\s+from\b|update\s+\S+\s+set\b|` +
		`alter\s+(table|database|system|user|role)\b|pg_terminate_backend)`)
})

var destructiveMongo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.(drop\w*|deleteMany|deleteOne|remove|updateMany)\s*\(`)
})

// clientRisk returns what is destructive about a command of such a client, or "".
func (l *line) clientRisk(c command) string {
	var verb string
	switch args := c.words[1:]; c.name() {
	case "aws":
		verb = destructiveForAWS(args)
	case "gcloud", "az", "doctl", "oci", "openstack", "hcloud", "eksctl", "gsutil", "flyctl", "heroku":
		verb = firstAmong(args, "delete destroy remove rm rb purge terminate stop deallocate restart reboot reset resize")
	case "psql", "pgcli", "mysql", "mariadb", "sqlcmd", "cqlsh", "clickhouse-client", "clickhouse", "cockroach", "bq":
		verb = l.findInInput(c, destructiveSQL())
	case "mongosh", "mongo":
		verb = l.findInInput(c, destructiveMongo())
	case "redis-cli", "valkey-cli":
		verb = firstAmong(args, "flushall flushdb del unlink shutdown")
	case "mysqladmin", "mariadb-admin":
		verb = firstAmong(args, "drop shutdown kill")
	case "gh":
		verb = firstAmong(args, "delete")
	}
	if verb == "" {
		return ""
	}
	return c.name() + " " + verb
}

func destructiveForAWS(args []string) string {
	const verbs = "delete terminate stop reboot deregister detach disassociate revoke remove disable purge release " +
		"reset failover modify rm rb mv"
	service, operation := preset.AWSOperation(args)
	verb, _, _ := strings.Cut(strings.TrimPrefix(operation, "batch-"), "-")

	syncsDeletions := operation == "sync" && hasOption(args, "--delete")
	if slices.Contains(strings.Fields(verbs), verb) || syncsDeletions || operation == "schedule-key-deletion" {
		return service + " " + operation
	}
	return ""
}

// firstAmong returns the first argument that is one of some words, in any case.
func firstAmong(args []string, words string) string {
	for _, arg := range args {
		if slices.Contains(strings.Fields(words), strings.ToLower(arg)) {
			return strings.ToLower(arg)
		}
	}
	return ""
}

// findInInput returns the first word of a match in a command's arguments or, since a pipe or a here-document may bring
// it, anywhere in the line.
func (l *line) findInInput(c command, pattern *regexp.Regexp) string {
	found := pattern.FindString(strings.Join(c.words, " ") + "\n" + l.source)
	verb, _, _ := strings.Cut(strings.Join(strings.Fields(strings.Trim(found, ".(")), " "), " ")
	return strings.ToLower(verb)
}
