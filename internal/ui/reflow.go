package ui

import (
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// RowsAdded returns how many more rows some lines take after the terminal has been narrowed to a width.
func RowsAdded(lines []string, width int) int {
	if !terminalReflows() {
		return 0
	}
	added := 0
	for _, line := range lines {
		added += max(UsedWidth(line)-1, 0) / width
	}
	return added
}

// UsedWidth is that of a line without the spaces at its end.
func UsedWidth(line string) int {
	return ansi.StringWidth(strings.TrimRight(ansi.Strip(line), " "))
}

// terminalReflows is true only of terminals that are known to wrap their lines anew. Others cut them off, and there
// to erase more rows would erase what stands above.
func terminalReflows() bool {
	isSet := func(name string) bool { return os.Getenv(name) != "" }
	marks := []string{
		"TMUX", "STY", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "KITTY_WINDOW_ID", "ALACRITTY_WINDOW_ID",
		"WT_SESSION",
	}
	family, _, _ := strings.Cut(os.Getenv("TERM"), "-")
	return slices.ContainsFunc(marks, isSet) || slices.Contains([]string{"tmux", "screen", "alacritty", "foot"}, family)
}
