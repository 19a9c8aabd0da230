package main

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// untimed are the flags that add no work of their own to a run.
var untimed = strings.Fields(`--help --listen --no-open --stall-timeout --insecure --detach --sheet --date-order
	--tls --tls-ca --tls-cert --tls-key --client-cert --client-key --token-file`)

func TestEveryCommandAndFlagIsTimed(t *testing.T) {
	program := filepath.Join(t.TempDir(), "perceptron")
	require.NoError(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, "../../../client/cmd/perceptron").Run())
	complete := func(args ...string) (words []string) {
		out, err := exec.CommandContext(t.Context(), program, append([]string{"__completeNoDesc"}, args...)...).Output()
		require.NoError(t, err)
		words = strings.Fields(string(out))
		return words[:len(words)-1] // The last is for the shell.
	}
	// The matrix sets the lengths of runs, and calls HTTP through web. The tables fold the case of labels.
	timed := strings.Fields("help completion web --updates --label-case")
	for _, j := range slices.Concat(commands, options) {
		timed = append(timed, strings.Fields(j.line)...)
	}
	for _, pair := range extras {
		timed = append(timed, strings.Fields(pair[0]+" "+pair[1])...)
	}
	names := complete("")
	require.Contains(t, names, "train")
	for _, name := range names {
		require.Contains(t, timed, name)
		if name != "help" && name != "completion" {
			require.Subset(t, slices.Concat(timed, untimed), complete(name, "--"), name)
		}
	}
}
