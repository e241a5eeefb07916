package preset

import (
	"cmp"
	"os"
	"strings"
)

func docker() *Preset {
	return &Preset{
		Reads: "ps, images, logs, inspect, top, stats, events, info, and ls or inspect of containers, images, " +
			"networks, volumes, nodes and services; compose -p NAME ps or logs",
		Paths:  []string{cmp.Or(os.Getenv("DOCKER_CONFIG"), "~/.docker")},
		Prefix: "DOCKER_",
		read:   readDocker,
	}
}

func dockerReads() map[string]syntax {
	formatting := syntax{switches: "--help --no-trunc -q --quiet --human", valued: "--format"}
	listing := formatting.plus(syntax{switches: "-a --all --digests --tree", valued: "-f --filter"})
	inspecting := formatting.plus(syntax{switches: "-s --size --pretty -v --verbose", valued: "-f --type"})
	containers := listing.plus(syntax{switches: "-l --latest -s --size", valued: "-n --last"})
	timed := syntax{switches: "--follow -t --timestamps", valued: "-n --tail --since --until"}
	logs := formatting.plus(timed).plus(syntax{switches: "-f --details"})

	// Compose itself takes -f for a file, so here it is no short form of --follow.
	project := syntax{valued: "-p --project-name"}
	composeLogs := timed.plus(syntax{switches: "--no-color --no-log-prefix"})
	composeServices := formatting.plus(syntax{switches: "-a --all --services", valued: "--filter --status"})

	reads := map[string]syntax{
		"ps":             containers,
		"images":         listing,
		"inspect":        inspecting,
		"version":        inspecting,
		"info":           inspecting,
		"system info":    inspecting,
		"system df":      inspecting,
		"events":         listing.plus(syntax{valued: "--since --until"}),
		"history":        formatting,
		"image history":  formatting,
		"service ps":     listing,
		"service logs":   logs,
		"node ps":        listing,
		"context ls":     formatting,
		"stack ls":       listing,
		"stack ps":       listing,
		"stack services": listing,
		"system events":  listing.plus(syntax{valued: "--since --until"}),
		"compose ls":     formatting.plus(syntax{switches: "-a --all", valued: "--filter"}),
		"compose ps":     project.plus(composeServices),
		"compose logs":   project.plus(composeLogs),
		"context show":   {},
	}
	for verb, options := range map[string]syntax{
		"logs":  logs,
		"stats": listing.plus(syntax{switches: "--no-stream"}),
		"top":   {},
		"port":  {},
		"diff":  {},
	} {
		reads[verb] = options
		reads["container "+verb] = options
	}
	for kind := range strings.FieldsSeq("container image network volume node service") {
		reads[kind+" ls"] = listing
		reads[kind+" list"] = listing
		reads[kind+" inspect"] = inspecting
	}
	reads["container ls"] = containers
	reads["container ps"] = containers
	return reads
}

// readDocker takes docker's own options only before the command, as docker does.
func readDocker(args []string) Reading {
	own := syntax{
		switches: "--help -v --version",
		valued:   "-c --context -H --host --config -l --log-level --tlscacert --tlscert --tlskey",
		refused: map[string]string{
			runsCode:       "--config",
			sendsElsewhere: "-H --host --tls --tlsverify --tlscacert",
			touchesFiles:   "--tlscert --tlskey",
		},
	}
	start := len(args)
	if operands := own.parse(args).operands; len(operands) > 0 {
		start = operands[0].index
	}
	reading := own.parse(args[:start]).reading

	reads := dockerReads()
	verb, onlyReads := subcommand(args[start:], syntax{}, reads)
	reading.OnlyReads = onlyReads || start == len(args)
	reading.Unknown = cmp.Or(reading.Unknown, reads[verb].parse(args[start:]).reading.Unknown)
	return reading
}
