package cli

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAClosedPipeIsToldFromOtherFailures(t *testing.T) {
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	// A process that another test is starting holds the reader for a moment, so a write may still succeed.
	for err == nil {
		_, err = writer.WriteString("x")
	}
	assert.True(t, closedPipe(fmt.Errorf("printing: %w", err)), "%v", err)

	require.NoError(t, writer.Close())
	_, err = writer.WriteString("x")
	require.Error(t, err)
	assert.False(t, closedPipe(err), "%v", err)
}
