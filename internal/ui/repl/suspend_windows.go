package repl

func canSuspend() bool {
	return false
}
