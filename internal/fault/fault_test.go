package fault_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/fault"
)

func TestOnlyPlacesAreRenamedAndNeverAUsersText(t *testing.T) {
	err := fault.Advise(fault.At(fault.Test, fault.InvalidRow(3, "%s costs $$5", "${rate}$")), fault.KindInvalid, "see %v", fault.Rate)
	require.EqualError(t, fault.At(fault.Data, err), "spec.test: row 3: ${rate}$ costs $5; see spec.rate")

	f, _ := errors.AsType[*fault.Error](err)
	renamed := f.Text().Rename(func(fault.Place) fault.Place { return "settings.rate" })
	assert.Equal(t, "${rate}$ costs $5; see --rate", renamed.Spell(func(p fault.Place) string {
		return strings.Replace(string(p), "settings.", "--", 1)
	}))
}
