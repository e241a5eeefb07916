// Command bamboo is a coding and ops agent that can be left alone with a job.
package main

import (
	"os"

	"github.com/bamboo/bamboo/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], nil)) }
