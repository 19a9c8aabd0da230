package report

import (
	"fmt"
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

var english = message.NewPrinter(language.English)

// Commas writes 2729231 as 2,729,231.
func Commas(n int64) string { return english.Sprintf("%d", n) }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Commas(n) + " " + noun
}

// outOf writes "3 of 150 (2%)".
func outOf(part, whole int64) string {
	if part == 0 || part == whole {
		return Commas(part) + " of " + Commas(whole)
	}
	return fmt.Sprintf("%s of %s (%.3g%%)", Commas(part), Commas(whole), 100*float64(part)/float64(whole))
}

// brief writes a number for reading, and precise one that reads back as the same bits.
func brief(v float64) string   { return strconv.FormatFloat(v, 'g', 5, 64) }
func precise(v float64) string { return string(appendFloat(nil, v)) }

func briefIfSet(v *float64) string {
	if v == nil {
		return "-"
	}
	return brief(*v)
}
