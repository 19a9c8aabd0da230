package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/client/internal/cli"
)

func TestAReadOnlyOutputIsRefusedBeforeTheRun(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can write to any file")
	}
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, os.WriteFile(path, nil, 0o400))
	var stdout, stderr strings.Builder
	assert.Equal(t, 2, cli.Main([]string{"train", "--example", "and", "--save", path}, nil, &stdout, &stderr))
	assert.Contains(t, stderr.String(), "--save: cannot write "+path)
	assert.Empty(t, stdout.String())
}
