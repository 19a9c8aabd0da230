package cell

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// longestWord is in bytes. Anything longer is a blob of some kind.
const longestWord = 100

// unspaced is the scripts that put no spaces between words.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tibetan, {R16: []unicode.Range16{{Lo: 'ー', Hi: 'ー', Stride: 1}}},
}

// class is the part that a character plays in a word.
type class int8

const (
	between  class = iota
	letter         // or a digit
	mark           // goes with the character before it
	syllable       // of a script without spaces
	symbol         // such as a currency or an emoji
)

// asciiClasses has between for any byte that is not ASCII.
var asciiClasses = func() (classes [256]class) {
	for r := range rune(utf8.RuneSelf) {
		classes[r] = classOf(r)
	}
	return classes
}()

func classOf(r rune) class {
	switch {
	case r == '\ufe0f' || r == utf8.RuneError:
		return between
	case unicode.IsMark(r):
		return mark
	case unicode.In(r, unicode.Sc, unicode.So):
		return symbol
	case !unicode.IsLetter(r) && !unicode.IsNumber(r):
		return between
	case r >= 0xe00 && unicode.In(r, unspaced...):
		return syllable
	}
	return letter
}

// Fold returns text in Unicode's form NFKC, with its case folded.
func Fold(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return cases.Fold().String(norm.NFKC.String(text))
		}
	}
	return strings.ToLower(text)
}

// WordsOf yields the folded words of text: each run of letters and digits, and each currency sign or emoji. In a script
// without spaces it yields each character, and each pair of them. Saved models depend on this, so it must not change.
func WordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := Fold(text)
		before := -1 // where the last word started, if it is a syllable and has just ended
		for at := 0; at < len(text); {
			start := at
			kind, size := classAt(text, at)
			for kind == letter && at+size < len(text) && asciiClasses[text[at+size]] == letter {
				size++
			}
			for at += size; kind != between && at < len(text); at += size {
				var next class
				if next, size = classAt(text, at); next != mark && (next != letter || kind != letter) {
					break
				}
			}
			if kind == between || kind == mark || at-start > longestWord {
				before = -1
				continue
			}
			if !yield(text[start:at]) || kind == syllable && before >= 0 && !yield(text[before:at]) {
				return
			}
			if before = -1; kind == syllable {
				before = start
			}
		}
	}
}

func classAt(text string, at int) (_ class, size int) {
	if text[at] < utf8.RuneSelf {
		return asciiClasses[text[at]], 1
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	return classOf(r), size
}

// length returns about how many words a person would count in text, up to most. It takes two characters of a script
// without spaces for one.
func length(text string, most int) int {
	halves, inWord := 0, false
	for _, r := range text {
		switch {
		case halves >= 2*most:
			return most
		case unicode.IsSpace(r):
			inWord = false
		case r >= 0xe00 && classOf(r) == syllable:
			halves, inWord = halves+1, true
		case !inWord:
			halves, inWord = halves+2, true
		}
	}
	return halves / 2
}
