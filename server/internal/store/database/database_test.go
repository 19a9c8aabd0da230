package database

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMigrationIsMadeOnceAndWhollyAndANewerSchemaIsRefused(t *testing.T) {
	released := migrations
	defer func() { migrations = released }()
	file := At(filepath.Join(t.TempDir(), "what? 100%.db"))
	// open runs a query under a release that has more migrations.
	open := func(query string, more ...string) (answer string, err error) {
		migrations = slices.Concat(released, more)
		reader, writer, err := file.Open(t.Context(), true)
		if err != nil {
			return "", err
		}
		err = writer.QueryRowContext(t.Context(), query).Scan(&answer)
		return answer, errors.Join(err, reader.Close(), writer.Close())
	}
	_, err := open("INSERT INTO perceptron_names (name) VALUES ('kept') RETURNING name")
	require.NoError(t, err)

	const addColumn = "ALTER TABLE perceptron_names ADD COLUMN note TEXT DEFAULT '!'"
	_, err = open("SELECT 1", addColumn, "not SQL")
	require.ErrorContains(t, err, "cannot go from version 2")
	_, err = open("SELECT note FROM perceptron_names")
	require.ErrorContains(t, err, "no such column")
	for range 2 {
		answer, err := open("SELECT name || note FROM perceptron_names", addColumn)
		require.NoError(t, err)
		assert.Equal(t, "kept!", answer)
	}
	_, err = open("SELECT 1")
	require.ErrorContains(t, err, "upgrade perceptrond")
}

func TestManyCanMakeOneStoreAtOnce(t *testing.T) {
	for range 20 {
		file := At(filepath.Join(t.TempDir(), "store.db"))
		var daemons sync.WaitGroup
		for range 4 {
			daemons.Go(func() {
				if reader, writer, err := file.Open(t.Context(), true); assert.NoError(t, err) {
					assert.NoError(t, errors.Join(reader.Close(), writer.Close()))
				}
			})
		}
		daemons.Wait()
	}
}
