package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file knows which files the common programs change.

// operandsOf returns the operands of a program, given its options that take the next word as their value.
func operandsOf(args []string, valuedOptions string) []string {
	program := wrapper{valuedOptions: valuedOptions}
	var found []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return append(found, args[i+1:]...)
		case !isOption(arg):
			found = append(found, arg)
		case program.takesNextWord(arg):
			i++
		}
	}
	return found
}

// optionValues returns the values given to an option that has a short and a long name, however they are joined to it.
func optionValues(args []string, short, long string) []string {
	var values []string
	for i, arg := range args {
		endsCluster := isShortOptions(arg) && strings.Index(arg, short[1:]) == len(arg)-1
		switch {
		case (arg == long || endsCluster) && i+1 < len(args):
			values = append(values, args[i+1])
		case strings.HasPrefix(arg, long+"="):
			values = append(values, arg[len(long+"="):])
		case strings.HasPrefix(arg, short) && arg != short:
			values = append(values, arg[len(short):])
		}
	}
	return values
}

// transfer is one file that cp, mv, ln or their like puts in another place.
type transfer struct {
	from string
	to   string
}

// transfers returns what the command copies, moves or links, if it is such a program.
func (c command) transfers() []transfer {
	args := c.words[1:]
	var files, folders []string
	switch {
	case c.compressesInPlace():
		return compressions(c.name(), operands(args))
	case slices.Contains([]string{"cp", "mv", "ln", "install"}, c.name()):
		files = operandsOf(args, "-t --target-directory -S --suffix -m --mode -o --owner -g --group")
		folders = optionValues(args, "-t", "--target-directory")
	case c.name() == "rsync":
		files = operandsOf(args, "-e -f --exclude --include --filter --exclude-from --include-from --files-from")
	case c.isGit("mv"):
		files = operands(c.arguments()[1:])
	}
	if c.name() == "ln" && len(files) == 1 && len(folders) == 0 {
		folders = []string{"."}
	}

	intoFolder := len(folders) > 0
	if !intoFolder {
		if len(files) < 2 {
			return nil
		}
		files, folders = files[:len(files)-1], files[len(files)-1:]
		replaces := hasOption(args, "-T") || hasOption(args, "--no-target-directory")
		intoFolder = !replaces && (len(files) > 1 || c.namesFolder(folders[0]))
	}

	var found []transfer
	for _, from := range files {
		to := folders[0]
		if intoFolder && to != unknown && from != unknown {
			to += "/" + filepath.Base(from)
		}
		found = append(found, transfer{from: from, to: to})
	}
	return found
}

// compressedSuffix returns what a program adds to the name of a file that it compresses, or "" for other programs.
func compressedSuffix(program string) string {
	switch program {
	case "gzip", "gunzip":
		return ".gz"
	case "bzip2", "bunzip2":
		return ".bz2"
	case "xz", "unxz":
		return ".xz"
	default:
		return ""
	}
}

// compressesInPlace reports whether the command replaces files with their compressed or expanded forms.
func (c command) compressesInPlace() bool {
	if compressedSuffix(c.name()) == "" {
		return false
	}
	keepsFile := func(option string) bool { return hasOption(c.words[1:], option) }
	return !slices.ContainsFunc([]string{"-k", "--keep", "-c", "--stdout", "-t", "--test", "-l", "--list"}, keepsFile)
}

func compressions(program string, files []string) []transfer {
	suffix := compressedSuffix(program)
	var found []transfer
	for _, file := range files {
		to, wasCompressed := strings.CutSuffix(file, suffix)
		if !wasCompressed && file != unknown {
			to = file + suffix
		}
		found = append(found, transfer{from: file, to: to})
	}
	return found
}

func (c command) namesFolder(word string) bool {
	return strings.HasSuffix(word, "/") || slices.ContainsFunc(c.dirs, func(dir string) bool {
		return paths.IsFolder(paths.Real(dir, word))
	})
}

// moves reports whether the command takes files away from where they were.
func (c command) moves() bool {
	if c.name() == "rsync" {
		return slices.Contains(c.words, "--remove-source-files")
	}
	return c.name() == "mv" || c.isGit("mv") || c.compressesInPlace()
}

// linksHard reports whether the command makes hard links, through which their sources can then be changed.
func (c command) linksHard() bool {
	args := c.words[1:]
	if c.name() == "ln" {
		return !hasOption(args, "-s") && !hasOption(args, "--symbolic")
	}
	return c.name() == "cp" && (hasOption(args, "-l") || hasOption(args, "--link"))
}

// written returns the words that name files which the command changes. Complete is true if it only reads the others.
func (c command) written() (files []string, complete bool) {
	if transfers := c.transfers(); len(transfers) > 0 {
		for _, t := range transfers {
			files = append(files, t.to)
			if c.moves() || c.linksHard() {
				files = append(files, t.from)
			}
		}
		return files, c.name() == "cp"
	}

	args := c.words[1:]
	switch c.name() {
	case "rm", "rmdir", "unlink", "shred", "tee", "touch", "truncate", "chmod", "chown", "chgrp", "patch", "sponge":
		return operands(args), false
	case "sed", "perl":
		return c.editedInPlace(), false
	case "dd":
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				files = append(files, file)
			}
		}
	case "curl", "sort":
		files = optionValues(args, "-o", "--output")
	case "wget":
		files = optionValues(args, "-O", "--output-document")
	case "git":
		if c.isGit("checkout") || c.isGit("restore") || c.isGit("rm") {
			files = operands(c.arguments()[1:])
		}
	}
	return files, false
}

// editedInPlace returns the files that sed or perl replaces with an edited copy.
func (c command) editedInPlace() []string {
	args := c.words[1:]
	isEditor := c.name() == "sed" || c.name() == "perl"
	if !isEditor || (!hasOption(args, "-i") && !hasOption(args, "--in-place")) {
		return nil
	}

	files := operandsOf(args, "-e --expression -f --file")
	hasScriptOption := len(files) < len(operands(args)) || hasOption(args, "--expression") || hasOption(args, "--file")
	if !hasScriptOption && len(files) > 1 {
		return files[1:] // The first operand is the script.
	}
	return files
}
