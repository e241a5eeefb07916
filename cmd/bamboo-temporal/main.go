// Command bamboo-temporal is bamboo with the Temporal client linked in. bamboo hands over to it for
// `worker` and `--engine temporal`, so that no other command pays for that library.
package main

import (
	"os"

	"github.com/bamboo/bamboo/internal/cli"
	"github.com/bamboo/bamboo/internal/flow/temporal"
)

func main() { os.Exit(cli.Main(os.Args[1:], temporal.Broker{})) }
