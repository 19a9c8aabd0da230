package label_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/perceptron/perceptron/internal/label"
)

func TestSortFindsTheClassesAndTheirOrder(t *testing.T) {
	for _, tc := range []struct {
		labels  string
		c       label.Case
		classes string
		classOf []int32
	}{
		{"10 9 +9.0 -0", label.CaseUnset, "0 9 10", []int32{2, 1, 1, 0}},
		{"1 −1 –1 -1e0", label.CaseUnset, "-1 1", []int32{1, 0, 0, 0}},
		{"9007199254740993 9007199254740992 09007199254740993.0", label.CaseUnset, "9007199254740992 9007199254740993", []int32{1, 0, 1}},
		{"-99999999999999999999 -100000000000000000000", label.CaseUnset, "-100000000000000000000 -99999999999999999999", []int32{1, 0}},
		{"1e23 100000000000000000000000", label.CaseUnset, "1e+23", []int32{0, 0}},
		{"+1 other 1.0", label.CaseUnset, "+1 other", []int32{0, 1, 0}},
		{"inf 0x10 1_0 16", label.CaseUnset, "0x10 16 1_0 inf", []int32{3, 0, 2, 1}},
		{"cafe\u0301 caf\u00e9", label.KeepCase, "caf\u00e9", []int32{0, 0}},
		{"yes Yes no yes.", label.CaseUnset, "no Yes yes yes.", []int32{2, 1, 0, 3}},
		{"Yes yes. no ＹＥＳ yes\u200b", label.FoldCase, "no Yes", []int32{1, 1, 0, 1, 1}},
		{"ΟΔΟΣ οδος", label.FoldCase, "ΟΔΟΣ", []int32{0, 0}},
	} {
		classes, classOf := label.Sort(strings.Fields(tc.labels), tc.c)
		assert.Equal(t, tc.classes, strings.Join(classes, " "), tc.labels)
		assert.Equal(t, tc.classOf, classOf, tc.labels)
	}
}

func TestFindMatchesALabelToKnownClasses(t *testing.T) {
	for _, tc := range []struct {
		classes, label string
		loosely, kept  int
	}{
		{"no yes", "yes", 1, 1},
		{"no yes", "YES", 1, -1},
		{"<=50K >50K", ">50K.", 1, -1},
		{"-1 1", "−1.0", 0, 0},
		{"+1 other", "1", 0, 0},
		{"5 9007199254740992", "9007199254740993", -1, -1},
		{"Ab aB", "aB", 1, 1},
		{"Ab aB", "ab", -1, -1},
		{"no yes", "", -1, -1},
	} {
		for c, want := range map[label.Case]int{label.CaseUnset: tc.loosely, label.FoldCase: tc.loosely, label.KeepCase: tc.kept} {
			assert.Equal(t, want, label.Labeling{Classes: strings.Fields(tc.classes), Case: c}.Find(tc.label), "%v under %v", tc, c)
		}
	}
}

func TestAClassThatResemblesThePositiveOneStaysAmongTheRest(t *testing.T) {
	chosen, err := label.Labeling{Classes: []string{"A", "a", "b"}}.Choose("a")
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0, 0}, []int{chosen.Find("a"), chosen.Find("A"), chosen.Find("c")})

	chosen, err = label.Labeling{Classes: []string{"a", "b", "c"}}.Choose("A")
	require.NoError(t, err)
	assert.Equal(t, label.OneAgainstRest("a", label.CaseUnset), chosen)
	assert.Equal(t, 1, chosen.Find("A"))
}
