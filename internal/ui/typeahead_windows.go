package ui

import "os"

// takeTyped does nothing here.
func takeTyped(*os.File) string { return "" }
