package daemon

import (
	"github.com/spf13/cobra"

	"github.com/perceptron/perceptron/server"
)

// Check judges a command line as Main does, and stops short of opening any port.
func Check(args []string) error {
	d, command := &daemon{config: server.DefaultConfig()}, &cobra.Command{}
	d.addFlags(command)
	if err := command.ParseFlags(args); err != nil {
		return err
	}
	return d.check()
}
