// Command perceptrond serves perceptron.v1.PerceptronService.
package main

import (
	"os"

	"github.com/perceptron/perceptron/server/internal/daemon"
)

func main() {
	os.Exit(daemon.Main(os.Args[1:], os.Stdout, os.Stderr))
}
