package report

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClipCountsColumns(t *testing.T) {
	for name, want := range map[string]string{
		"abcdef":               "abcdef",
		"abcdefg":              "abcde…",
		"花弁長":                  "花弁長",
		"花弁長さ":                 "花弁…",
		"ширина":               "ширина",
		"e\u0301te\u0301abc":   "e\u0301te\u0301abc",
		"abcde\u0301fg":        "abcde\u0301…",
		"\x1b[2J":              `\x1b[…`,
		"\uFFFE":               `\ufffe`,
		"\uFFFF":               `\uffff`,
		"a\xe9":                `a\xe9`,
		"\uFFFD is a stand-in": "\uFFFD is …",
	} {
		assert.Equal(t, want, Clip(name, 6))
	}
}
