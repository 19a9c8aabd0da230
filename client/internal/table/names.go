package table

import (
	"regexp"
	"slices"
	"strings"
)

// nameKind is what a column's name says about whether it holds ids.
type nameKind int

const (
	plainName nameKind = iota
	noName
	timeName    // year, timestamp: it may rise by one a row and still be a measurement
	maybeIDName // invoice_no, heat_index
	idName      // PassengerId, sample_id
	rowName     // index, S.No
)

// These match a name as wordsOf spells it. "Id" that is run together with another
// word counts only after a known one, since lipid and paid are no ids.
var (
	rowNames = regexp.MustCompile(`^(#|№|n[º°]|no|nr|idx|index|level 0|row ?(no|nr|num|number|index|idx|names?)?|` +
		`(s|sl|sr|ser|serial) ?(no|nr|num|number)|s ?n)$`)
	idNames = regexp.MustCompile(`^id |(^| )(id|uid|uuid|guid|identifier)( (no|nr|num|number))?$|^(` + things + `)id$`)

	maybeIDNames = regexp.MustCompile(`(^| )(#|no|nr|num|number|index|idx|key|code|counter|serial|seq|sequence)$|` +
		`^(n|i|pid|obs|observation|line|` + things + `)$|^(` + things + `)(no|nr|num|number)$`)
	timeNames = regexp.MustCompile(`^(t|ts)$|(^| )(timestamp|datetime|time|date|year|month|week|day|hour|minute|second)s?( |$)`)
	// classWords marks a name such as class_id, whose values are classes however few rows each has.
	classWords = regexp.MustCompile(`(^| )(label|class|target|category)( |$)`)
)

const things = `row|record|entry|case|sample|instance|subject|participant|respondent|patient|person|student|emp|employee|` +
	`member|user|cust|customer|client|account|passenger|order|invoice|transaction|loan|item|product|image|session`

var (
	camelHump = regexp.MustCompile(`(\p{Ll}|\d)(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	nameWord  = regexp.MustCompile(`[\pL\d°]+|[#№]`)
)

// wordsOf spells "PassengerId", "passenger_id" and "Passenger ID" alike: "passenger id".
func wordsOf(name string) string {
	name = strings.ToLower(camelHump.ReplaceAllString(name, "$1$3 $2$4"))
	return strings.Join(nameWord.FindAllString(name, -1), " ")
}

func (c column) kind() nameKind {
	if !c.named {
		return noName
	}
	switch words := wordsOf(c.name); {
	case rowNames.MatchString(words):
		return rowName
	case idNames.MatchString(words):
		return idName
	case timeNames.MatchString(words):
		return timeName
	case maybeIDNames.MatchString(words):
		return maybeIDName
	}
	return plainName
}

// isLabelName reports whether a column of this name is the label, wherever it stands.
func isLabelName(name string) bool {
	return slices.ContainsFunc([]string{"label", "class", "target"}, func(word string) bool {
		return strings.EqualFold(name, word)
	})
}
