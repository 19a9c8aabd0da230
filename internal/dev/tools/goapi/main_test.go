package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const releasedSource = `package p
const Version = 1
type options struct{}
type Option func(*options)
type Config struct{ Runs int }
type Label interface{ int | string }
type Reader interface{ Read() }
type Sealed interface{ sealed() }
func (c Config) Check() error { return nil }
func New(address string, notice func(sent int), opts ...Option) {}
`

func factsOf(t *testing.T, source string) []string {
	folder := t.TempDir()
	for name, text := range map[string]string{"go.mod": "module example.com/p\ngo 1.26\n", "p.go": source} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	facts, err := list(folder)
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

func TestOnlyABreakLosesAFact(t *testing.T) {
	released := factsOf(t, releasedSource)
	for _, tc := range []struct{ from, to, lost string }{
		{"Version = 1", "Version = 2", ""},
		{"options", "settings", ""},
		{"address string, notice func(sent int)", "target string, tell func(rows int)", ""},
		{"Runs int", "Runs, Rows int", ""},
		{"int | string", "int | bool | string", ""},
		{"sealed()", "sealed(); More()", ""},
		{"func New", "func Added() {}\nfunc New", ""},

		{"Version = 1", `Version = "1"`, "const Version untyped int"},
		{"func New", "func Open", "func New(string, func(int), ...p.Option)"},
		{"...Option", "[]Option", "func New(string, func(int), ...p.Option)"},
		{"Runs int", "Runs int64", "field Config.Runs int"},
		{"Runs int", "Runs int; names []string", "type Config is comparable"},
		{"(c Config)", "(c *Config)", "method (Config) Check() (error)"},
		{"int | string", "int | bool", "type Label admits string"},
		{"Read()", "Read(); Close()", "type Reader asks only for {Read}"},
	} {
		facts := factsOf(t, strings.ReplaceAll(releasedSource, tc.from, tc.to))
		lost := strings.TrimPrefix(strings.Join(missing(released, facts), "\n"), "example.com/p: ")
		if lost != tc.lost {
			t.Errorf("%q to %q: lost %q, want %q", tc.from, tc.to, lost, tc.lost)
		}
	}
}
