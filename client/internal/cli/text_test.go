package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/client/internal/cli"
)

func TestAFlagThatIsNotUTF8IsBadInput(t *testing.T) {
	for command, flag := range map[string]string{
		"train - --positive ":    "--positive",
		"pocket - --positive ":   "--positive",
		"separate - --positive ": "--positive",
		"learn --positive ":      "--positive",
		"learn --classes a,b,":   "--classes",
	} {
		var stdout, stderr strings.Builder
		exit := cli.Main(strings.Fields(command+"caf\xe9"), strings.NewReader("x,y\n1,a\n3,b\n"), &stdout, &stderr)
		assert.Equal(t, 2, exit, command)
		assert.Equal(t, "perceptron: "+flag+`: "caf\xe9" is not UTF-8`+"\n", stderr.String(), command)
	}
}
