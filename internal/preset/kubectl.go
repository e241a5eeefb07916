package preset

import (
	"slices"
	"strings"
)

func kubectl() *Preset {
	return &Preset{
		Reads: "get, describe, logs, top, events, explain, wait, rollout status and history, auth can-i, " +
			"and the like; no content of a Secret",
		Paths:   []string{"~/.kube"},
		Caches:  []string{"~/.kube/cache"},
		Secrets: []string{"KUBECONFIG"},
		Prefix:  "KUBE",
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
			printsSecret:                "-v --v --vmodule --raw --flatten",
			touchesFiles:                "--cache-dir --profile --profile-output --log-file --log-dir --client-key --client-certificate",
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
		"top":     listing.plus(syntax{switches: "--containers --sum --show-capacity --show-swap"}),
		"events":  listing.plus(syntax{switches: "-w --watch", valued: "--for --types"}),
		"wait":    listing.plus(syntax{switches: "--all", valued: "--for --timeout"}),
		"explain": printing.plus(syntax{switches: "--recursive", valued: "--api-version"}),
		"version": printing.plus(syntax{switches: "--client --short"}),
		"api-resources": printing.plus(syntax{
			switches: "--namespaced --cached",
			valued:   "--api-group --verbs --categories",
		}),
		"api-versions":           {},
		"cluster-info":           {},
		"auth can-i":             listing.plus(syntax{switches: "--list -q --quiet", valued: "--subresource"}),
		"auth whoami":            printing,
		"rollout status":         selecting.plus(syntax{switches: "-w --watch", valued: "--timeout --revision"}),
		"rollout history":        listing.plus(syntax{valued: "--revision"}),
		"config view":            printing.plus(syntax{switches: "--minify"}),
		"config get-contexts":    printing,
		"config get-clusters":    {},
		"config current-context": {},
	}
}

func readKubectl(args []string) Reading {
	reads := kubectlReads()
	verb, onlyReads := subcommand(args, kubectlOptions(), reads)
	own := reads[verb]
	if !onlyReads {
		own = syntax{switches: "-i --stdin -t --tty", valued: "-c --container -f --filename -l --selector -o --output"}
	}

	parsed := kubectlOptions().plus(own).parse(args)
	reading := &parsed.reading
	reading.OnlyReads = onlyReads && (verb != "cluster-info" || len(parsed.operands) == 1)

	showsContent := verb == "describe" || len(parsed.given("--template --sort-by")) > 0
	for _, output := range parsed.given("-o --output") {
		format, _, _ := strings.Cut(strings.ToLower(output.value), "=")
		if strings.HasSuffix(format, "file") {
			reading.object(output.index, "-o "+format, touchesFiles)
		}
		showsContent = showsContent || format != "name" && format != "wide"
	}
	for _, operand := range parsed.operands {
		if onlyReads && (showsContent || verb == "wait") && namesSecrets(operand.value) && verb != "explain" {
			reading.object(operand.index, "the content of a Secret", printsSecret)
		}
	}
	return *reading
}

// namesSecrets knows the forms secrets, secret/name, pods,secrets and Secret.v1.
func namesSecrets(operand string) bool {
	kinds, _, _ := strings.Cut(strings.ToLower(operand), "/")
	return slices.ContainsFunc(strings.Split(kinds, ","), func(kind string) bool {
		kind, _, _ = strings.Cut(strings.TrimSpace(kind), ".")
		return kind == "secret" || kind == "secrets"
	})
}
