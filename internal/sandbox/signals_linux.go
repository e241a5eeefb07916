package sandbox

// ConfinesSignals reports whether confined commands can signal only one another.
func ConfinesSignals() bool {
	abi, err := landlockABI()
	return err == nil && abi >= abiScopes
}
