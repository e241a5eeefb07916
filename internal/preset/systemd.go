package preset

import "strings"

func journalctl() *Preset {
	return &Preset{Reads: "the journal, with its filters and formats", Prefix: "SYSTEMD_", read: readJournalctl}
}

func readJournalctl(args []string) Reading {
	options := syntax{
		switches: "-h --help --version -a --all -e --pager-end -f --follow -k --dmesg -l --full -m --merge " +
			"-q --quiet -r --reverse -x --catalog -N --fields -I -W --system --user --utc --no-pager --no-tail " +
			"--no-full --no-hostname --show-cursor --list-boots --list-invocations --list-namespaces " +
			"--disk-usage --header --truncate-newline --verify",
		valued: "-u --unit --user-unit -t --identifier -T --exclude-identifier -p --priority --facility -g --grep " +
			"-S --since -U --until -c --cursor --after-cursor -o --output --output-fields -F --field --namespace " +
			"--invocation",
		optional: "-b --boot -n --lines --case-sensitive",
		refused: map[string]string{
			touchesFiles: "--cursor-file -D --directory -i --file --root --image -M --machine",
		},
	}
	reading := options.parse(args).reading

	// Its commands are options, and none of those that change something is listed.
	reading.OnlyReads = !changesJournal(reading.Unknown)
	return reading
}

func changesJournal(option string) bool {
	return strings.HasPrefix(option, "--vacuum") || among("--rotate --flush --sync --setup-keys", option)
}

func systemctl() *Preset {
	return &Preset{
		Reads:  "status, show, cat, is-active and the other is- commands, and the list- commands",
		Prefix: "SYSTEMD_",
		read:   readSystemctl,
	}
}

func readSystemctl(args []string) Reading {
	options := syntax{
		switches: "-h --help --version -a --all -l --full -q --quiet -r --recursive --failed --system --user --value " +
			"--plain --wait --reverse --after --before --no-pager --no-legend --no-ask-password " +
			"--show-types --with-dependencies",
		valued: "-t --type --state -p --property -P -n --lines -o --output --timestamp --legend " +
			"-H --host -M --machine -C --capsule --root --image",
		refused: map[string]string{
			sendsElsewhere: "-H --host -M --machine -C --capsule",
			touchesFiles:   "--root --image",
		},
	}
	parsed := options.parse(args)

	const reads = "status show cat get-default is-active is-enabled is-failed is-system-running " +
		"list-units list-unit-files list-timers list-sockets list-paths list-automounts list-jobs list-dependencies " +
		"list-machines"
	parsed.reading.OnlyReads = len(parsed.operands) == 0 || among(reads, parsed.operands[0].value)
	return parsed.reading
}
