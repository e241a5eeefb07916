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
	return regexp.MustCompile(`(?i)\b(drop\s+(` + objects + `)\b|truncate\s+\S|delete\s+from\b|` +
		`update(\s+\S+){1,4}\s+set\b|alter\s+(table|database|system|user|role)\b|pg_terminate_backend)`)
})

var destructiveMongo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.(drop\w*|deleteMany|deleteOne|remove|updateMany)\s*\(`)
})

// clientRisk returns what is destructive about a command of such a client, or "".
func (l *line) clientRisk(c command) string {
	if c.onlyRehearses() {
		return ""
	}
	var verb string
	switch args := c.words[1:]; c.name() {
	case "aws":
		verb = destructiveForAWS(args)
	case "gcloud", "az", "doctl", "oci", "openstack", "hcloud", "eksctl", "gsutil", "flyctl", "heroku":
		const verbs = "delete destroy remove rm rb purge terminate stop deallocate restart reboot reset resize"
		verb = firstAmong(args, verbs)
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

// onlyRehearses reports whether a client of a cloud or a cluster is asked for a dry run, or for help.
func (c command) onlyRehearses() bool {
	clients := []string{"kubectl", "helm", "aws", "gcloud", "az", "gh"}
	rehearsals := []string{"--help", "--dry-run", "--dry-run=client", "--dry-run=server", "--dryrun"}

	rehearses := false
	for i, arg := range c.words {
		switch {
		case arg == "--":
			return false
		case slices.Contains(rehearsals, arg) && !mayBelongToOption(c.words, i):
			rehearses = true
		case arg == unknown || strings.Contains(arg, "dry-run"): // It may take that back.
			return false
		}
	}
	return rehearses && slices.Contains(clients, c.name())
}

func destructiveForAWS(args []string) string {
	const verbs = "delete terminate stop reboot deregister detach disassociate revoke remove disable purge release " +
		"reset failover modify rm rb mv"
	service, operation := preset.AWSOperation(args)
	if preset.Read("aws", args).OnlyReads {
		return ""
	}

	// An option of the operation may come before it, and then its value is taken for the operation.
	for _, word := range slices.Concat([]string{operation}, operands(args)) {
		verb, _, hasObject := strings.Cut(strings.TrimPrefix(word, "batch-"), "-")
		if slices.Contains(strings.Fields(verbs), verb) && (hasObject || word == operation) {
			return service + " " + word
		}
	}
	if operation == "schedule-key-deletion" || operation == "sync" && hasOption(args, "--delete") {
		return service + " " + operation
	}
	return ""
}

// firstAmong returns the first argument that is one of some verbs, in any case, unless a verb that reads comes first.
func firstAmong(args []string, verbs string) string {
	readingVerbs := []string{"list", "describe", "show", "view", "read", "get", "search"}
	for _, arg := range args {
		switch word := strings.ToLower(arg); {
		case slices.Contains(readingVerbs, word):
			return ""
		case slices.Contains(strings.Fields(verbs), word):
			return word
		}
	}
	return ""
}

// findInInput returns the first word of a match in a command's arguments. If they do not hold all its statements, a
// pipe, a here-document or a variable may bring those, and the whole line is searched.
func (l *line) findInInput(c command, pattern *regexp.Regexp) string {
	searched := strings.Join(c.words, " ")
	hasStatements := mayUse(c.words[1:], "-c", "--command", "-e", "--execute", "--eval", "--query")
	if !hasStatements || slices.Contains(c.words, unknown) {
		searched += "\n" + l.source
	}
	verb, _, _ := strings.Cut(strings.Join(strings.Fields(strings.Trim(pattern.FindString(searched), ".(")), " "), " ")
	return strings.ToLower(verb)
}
