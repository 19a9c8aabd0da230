// Command perceptron trains perceptrons from the command line.
package main

import (
	"os"

	"github.com/perceptron/perceptron/client/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
