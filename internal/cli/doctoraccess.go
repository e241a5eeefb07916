package cli

import "github.com/bamboo/bamboo/internal/toolbox"

// checkAccess says which program each entry would start. It runs none.
func (d *doctor) checkAccess(box *toolbox.Toolbox) {
	for _, access := range box.Rights.Policy.Access {
		for _, program := range access.Programs() {
			if path := box.AccessPrograms()[program]; path != "" {
				d.pass("access", access.Name+": "+path)
			} else {
				d.warn("access", access.Name+": "+program+" is not on PATH, outside the workspace")
			}
		}
	}
}
