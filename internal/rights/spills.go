package rights

// KeepSpillsIn names the folder that holds the whole of the agent's long results. It may read that, and not the
// folders beside it, which are other projects'. This must be called before the rights are in use.
func (r *Rights) KeepSpillsIn(dir string) {
	for _, held := range r.policies() {
		held.Spills = dir
	}
	r.Sandbox.Spills = dir
}
