// Package preset knows the command lines of the programs that operate real systems: which of them only read, and which
// would run other code, send a credential elsewhere or print it.
//
// A command that only reads must be made of options that are listed here. So an option that a later version of a
// program gains is refused until it has been looked at.
package preset

import (
	"fmt"
	"slices"
	"strings"
)

// Preset is what is known of one program.
type Preset struct {
	// Reads names its reading commands, for the model.
	Reads string
	// Paths hold its settings and credentials, and Caches are what it writes among them.
	Paths  []string
	Caches []string
	// Secrets are the variables that hold a credential, or name a file that does.
	Secrets []string
	// Prefix starts the names of all its variables.
	Prefix string

	read func(args []string) Reading
}

// Reading is what some arguments make a program do.
type Reading struct {
	// OnlyReads is true of one of the reading commands, whatever its options.
	OnlyReads bool
	// Objections say why the program must not have its credentials for this.
	Objections []Objection
	// Unknown is the first option that the preset does not know for this command.
	Unknown string
}

// Objection is to one argument.
type Objection struct {
	Index  int
	Reason string
}

// What an option can be refused for.
const (
	runsCode       = "could run other code"
	sendsElsewhere = "could send the credential elsewhere"
	printsSecret   = "could print a credential"
	touchesFiles   = "could read or write any file"
)

// Named returns the preset of a program, or nil.
func Named(program string) *Preset {
	switch program {
	case "kubectl":
		return kubectl()
	case "journalctl":
		return journalctl()
	case "systemctl":
		return systemctl()
	case "docker":
		return docker()
	case "aws":
		return aws()
	case "gh":
		return gh()
	default:
		return nil
	}
}

// Read looks at the arguments of a program. Of one that is not known, it finds nothing.
func Read(program string, args []string) Reading {
	switch program {
	case "ssh":
		return Reading{Objections: ReadSSH(args).Objections}
	case "scp", "sftp":
		return readCopyOverSSH(args)
	case "rsync":
		return readRsync(args)
	}
	if known := Named(program); known != nil {
		return known.read(args)
	}
	return Reading{}
}

func (r *Reading) object(index int, what, why string) {
	r.Objections = append(r.Objections, Objection{Index: index, Reason: fmt.Sprintf("%s %s", what, why)})
}

// among reports whether a word is in a list that has spaces between its words.
func among(list, word string) bool {
	return slices.Contains(strings.Fields(list), word)
}
