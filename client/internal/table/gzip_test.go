package table

import (
	"bytes"
	"compress/gzip"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAGzipIsLimitedByWhatItUnpacksTo(t *testing.T) {
	const rows, features = 4000, 1000
	var text strings.Builder
	for i := range rows {
		hot := i % 7
		text.WriteString(strings.Repeat("0,", hot) + "1," + strings.Repeat("0,", features-1-hot))
		text.WriteString([]string{"no\n", "yes\n"}[i%2])
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text.String())
	require.NoError(t, err)
	require.NoError(t, w.Close())
	require.Greater(t, text.Len(), 220*packed.Len())

	got, err := Load("f", bytes.NewReader(packed.Bytes()), Options{})
	require.NoError(t, err)
	assert.Equal(t, []int{rows, features}, []int{len(got.Dense()), len(got.Layout.Features)})

	limited, err := open("f", bytes.NewReader(packed.Bytes()), Options{}, 1<<20)
	for err == nil {
		_, err = limited.Next()
	}
	assert.ErrorContains(t, err, "f: the gzip unpacks to more than 1.0 MiB; if that is right, unpack it first")
}
