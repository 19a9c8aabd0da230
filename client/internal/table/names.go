package table

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// nameKind is what a column's name says about whether it holds ids.
type nameKind int

const (
	plainName nameKind = iota
	noName
	timeName    // year, timestamp: it may count from 1 and still be a measurement
	counterName // no, row: a counter's name, but also that of votes, a gas or a place in a grid
	maybeIDName // invoice_no, heat_index, movieid
	idName      // PassengerId, sample_id
	rowName     // index, S.No
)

// These match a name as wordsOf spells it. "Id" that is run together with another
// word is certain only after a known one, since lipid and paid are no ids.
var (
	rowNames = pattern(`^(#|№|n[º°]|idx|index|level 0|row ?(no|nr|num|number|index|idx|names?)|` +
		`(s|sl|sr|ser|serial) ?(no|nr|num|number))$`)
	idNames = pattern(`(^| )(id|uid|uuid|guid|identifier)s?\d*( |$)|^(` + things + `)ids?$`)

	maybeIDNames = pattern(`(^| )(#|no|nr|num|number|index|idx|key|pk|code|counter|serial|seq|sequence)$|` +
		`^(pid|obs|observation|` + things + `)$|^(` + things + `)(no|nr|num|number)$|\pL{3}ids?\d*$`)
	wordsEndingInID = pattern(`(ac|lip|val|hum|pa|gr|hybr|sol|rap|rig|` +
		`turb|morb|cov|pyram|liqu|flu|[lnr]o)ids?\d*$`)

	counterNames = pattern(`^(no|nr|s ?n|row|line)$`)
	timeNames    = pattern(`^(t|ts)$|(^| )(timestamp|datetime|time|date|` +
		`year|month|week|day|hour|minute|second)s?( |$)`)
	// classWords marks a name such as class_id, whose values are classes however few rows each has.
	classWords = pattern(`(^| )(label|class|target|category)( |$)`)
)

const things = `row|record|entry|case|sample|instance|subject|participant|respondent|patient|person|student|emp|employee|` +
	`member|user|cust|customer|client|account|passenger|order|invoice|transaction|loan|item|product|image|session`

var (
	camelHump = pattern(`(\p{Ll}|\d)(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})`)
	nameWord  = pattern(`[\pL\d°]+|[#№]`)
)

// wordsOf spells "PassengerId", "passenger_id" and "Passenger ID" alike: "passenger id".
func wordsOf(name string) string {
	name = strings.ToLower(camelHump().ReplaceAllString(name, "$1$3 $2$4"))
	return strings.Join(nameWord().FindAllString(name, -1), " ")
}

func kindOf(c column) nameKind {
	if !c.named {
		return noName
	}
	switch words := wordsOf(c.name); {
	case counterNames().MatchString(words):
		return counterName
	case rowNames().MatchString(words):
		return rowName
	case idNames().MatchString(words):
		return idName
	case timeNames().MatchString(words):
		return timeName
	case maybeIDNames().MatchString(words) && !wordsEndingInID().MatchString(words):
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

// pattern compiles an expression when it is first needed. Those with classes of Unicode would slow every start.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
