package preset

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

func kubectl() *Preset {
	return &Preset{
		Reads: "get, describe, logs, top, events, explain, wait, rollout status and history, auth can-i, " +
			"and the like; no content of a Secret",
		Paths:   []string{"~/.kube"},
		Caches:  []string{"~/.kube/cache"},
		Secrets: []string{"KUBECONFIG"},
		Prefix:  "KUBECTL_",
		read:    readKubectl,
	}
}

func kubectlOptions() syntax {
	return syntax{
		switches: "-h --help --warnings-as-errors --match-server-version --disable-compression",
		valued:   "-n --namespace --context --request-timeout",
		refused: map[string]string{
			runsCode: "--kubeconfig --kuberc",
			sendsElsewhere: "-s --server --cluster --user --proxy-url --tls-server-name --certificate-authority " +
				"--insecure-skip-tls-verify",
			printsSecret: "-v --v --vmodule --raw --flatten",
			touchesFiles: "--cache-dir --profile --profile-output --log-file --log-dir " +
				"--client-key --client-certificate",
			"would act as someone else": "--as --as-group --as-uid --as-user-extra --token --username --password",
		},
	}
}

func kubectlReads() map[string]syntax {
	selecting := syntax{switches: "-A --all-namespaces", valued: "-l --selector --field-selector --chunk-size"}
	printing := syntax{
		switches: "--no-headers --show-managed-fields --allow-missing-template-keys",
		valued:   "-o --output --template --sort-by",
	}
	listing := selecting.plus(printing)
	return map[string]syntax{
		"get": listing.plus(syntax{
			switches: "-w --watch --watch-only --output-watch-events --show-labels --show-kind --ignore-not-found " +
				"--server-print",
			valued: "-L --label-columns --subresource",
		}),
		"describe": selecting.plus(syntax{switches: "--show-events"}),
		"logs": {
			switches: "-f --follow -p --previous --timestamps --prefix --all-containers --all-pods --ignore-errors",
			valued: "-c --container -l --selector --since --since-time --tail --limit-bytes --max-log-requests " +
				"--pod-running-timeout",
		},
		"top": listing.plus(syntax{
			switches: "--containers --sum --show-capacity --show-swap --use-protocol-buffers",
		}),
		"events":  listing.plus(syntax{switches: "-w --watch", valued: "--for --types"}),
		"wait":    listing.plus(syntax{switches: "--all", valued: "--for --timeout"}),
		"explain": printing.plus(syntax{switches: "--recursive", valued: "--api-version"}),
		"version": printing.plus(syntax{switches: "--client --short"}),
		"api-resources": printing.plus(syntax{
			switches: "--namespaced --cached",
			valued:   "--api-group --verbs --categories",
		}),
		"help":                   {},
		"api-versions":           {},
		"cluster-info":           {},
		"auth can-i":             listing.plus(syntax{switches: "--list -q --quiet", valued: "--subresource"}),
		"auth whoami":            printing,
		"rollout status":         selecting.plus(syntax{switches: "-w --watch", valued: "--timeout --revision"}),
		"rollout history":        listing.plus(syntax{valued: "--revision"}),
		"config view":            printing.plus(syntax{switches: "--minify"}),
		"config get-contexts":    printing,
		"config get-clusters":    {},
		"config get-users":       {},
		"config current-context": {},
	}
}

func readKubectl(args []string) Reading {
	if asksForHealth(args) {
		return Reading{OnlyReads: true}
	}
	reads := kubectlReads()
	verb, onlyReads := subcommand(args, kubectlOptions(), reads)
	own := reads[verb]
	if !onlyReads {
		own = syntax{switches: "-i --stdin -t --tty", valued: "-c --container -f --filename -l --selector -o --output"}
	}

	parsed := kubectlOptions().plus(own).parse(args)
	reading := &parsed.reading
	reading.OnlyReads = onlyReads && (verb != "cluster-info" || len(parsed.operands) == 1)

	for _, output := range parsed.given("-o --output") {
		if format := formatOf(output); strings.HasSuffix(format, "file") {
			reading.object(output.index, "-o "+format, touchesFiles)
		}
	}
	for i, operand := range parsed.operands {
		namesKind := i == 1 || strings.Contains(operand.value, "/")
		if namesKind && namesSecrets(operand.value) && showsContent(verb, parsed) {
			reading.object(operand.index, "the content of a Secret", printsSecret)
		}
	}
	if verb == "config view" && usesLoginPlugin() {
		reading.object(len(args)-1, "config view, with a login plugin in the settings,", printsSecret)
	}
	return *reading
}

// asksForHealth knows the only uses of --raw that are allowed. Any other path could be a Secret's, or a proxy's.
func asksForHealth(args []string) bool {
	line := strings.TrimSuffix(strings.Replace(strings.Join(args, " "), "=", " ", 1), "?verbose")
	path, isRaw := strings.CutPrefix(line, "get --raw ")
	return isRaw && among("/healthz /livez /readyz /version", path)
}

func formatOf(output argument) string {
	format, _, _ := strings.Cut(strings.ToLower(output.value), "=")
	return format
}

// showsContent reports whether a command could show more of an object than its name and its metadata.
func showsContent(verb string, parsed *arguments) bool {
	isDetailed := func(output argument) bool { return !among("name wide", formatOf(output)) }
	sortsByContent := func(key argument) bool {
		return !strings.HasPrefix(strings.TrimLeft(key.value, "{."), "metadata.")
	}
	if verb != "get" {
		return verb == "describe" || verb == "wait"
	}
	return len(parsed.given("--template")) > 0 ||
		slices.ContainsFunc(parsed.given("-o --output"), isDetailed) ||
		slices.ContainsFunc(parsed.given("--sort-by"), sortsByContent)
}

// usesLoginPlugin reports whether the user's kubeconfig may have tokens that `config view` does not mask.
func usesLoginPlugin() bool {
	const maxSize = 10_000_000
	for _, file := range filepath.SplitList(cmp.Or(os.Getenv("KUBECONFIG"), "~/.kube/config")) {
		settings, _ := paths.ReadText(paths.Real("", file), maxSize) // What cannot be read cannot be shown.
		if regexp.MustCompile(`\b(auth-provider|exec)["']?\s*:`).MatchString(settings) {
			return true
		}
	}
	return false
}

// WithoutKubectlScope leaves out the namespace and the context that come before the verb.
func WithoutKubectlScope(args []string) []string {
	for len(args) > 1 {
		name, _, isJoined := strings.Cut(args[0], "=")
		switch {
		case !among("-n --namespace --context", name):
			return args
		case isJoined:
			args = args[1:]
		default:
			args = args[2:]
		}
	}
	return args
}

// namesSecrets knows the forms secrets, secret/name, pods,secrets and Secret.v1.
func namesSecrets(operand string) bool {
	kinds, _, _ := strings.Cut(strings.ToLower(operand), "/")
	return slices.ContainsFunc(strings.Split(kinds, ","), func(kind string) bool {
		kind, _, _ = strings.Cut(strings.TrimSpace(kind), ".")
		return kind == "secret" || kind == "secrets"
	})
}
