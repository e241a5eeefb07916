// Command methodbyname executes a template, which looks methods up by name. The tests must notice that.
package main

import (
	"os"
	"text/template"
)

func main() {
	_ = template.Must(template.New("").Parse("{{.Name}}")).Execute(os.Stdout, os.Stdin)
}
