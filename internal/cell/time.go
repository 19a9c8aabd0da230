package cell

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2024. Its values are those of DateOrder in the API.
type DateOrder int32

// The orders.
const (
	AnyOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// SecondsInDay turns Unix times into days.
const SecondsInDay = 24 * 60 * 60

// The spellings of dates and of times, after tidy. A date may be followed by a time.
var (
	dateLayouts = [...][]string{
		AnyOrder: {
			"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
			"2 Jan 06", "2/Jan/2006", "02Jan2006", "Jan 2 2006", "January 2 2006", "Jan-2-2006", "2006-Jan-2", "2006年1月2日",
			"2006-01", "Jan 2006", "January 2006", "Jan-2006", "Jan-06", "2006/01", "1/2006", "2-January-2006", "Jan 2 06",
			"2. Jan 2006", "2. January 2006", "2006. 1. 2.", "20060102T150405", "20060102T150405Z0700",
		},
		DayFirst:   {"2/1/2006", "2-1-2006", "2/1/06", "02-01-06"},
		MonthFirst: {"1/2/2006", "1-2-2006", "1/2/06", "01-02-06"},
	}
	weekdays     = []string{"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"}
	clockLayouts = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z0700 MST", " MST"}
)

// TimeReader reads times. It tries first the spelling that last worked, and so is for one goroutine.
type TimeReader struct {
	Order  DateOrder // with AnyOrder, it reads only dates that need none
	layout string
}

// Days returns the days from 1970 to a date or a time, which is in UTC unless it gives its offset. For a time of day
// alone it returns the share of the day.
func (r *TimeReader) Days(text string) (days float64, ok bool) {
	const shortest, longest = len("1:23"), 60
	if len(text) < shortest || len(text) > longest || !strings.ContainsAny(text, "0123456789") {
		return 0, false
	}
	text = tidy(text)
	t, err := time.ParseInLocation(r.layout, text, time.UTC)
	if err != nil {
		if t, ok = r.search(text); !ok {
			return 0, false
		}
	}
	if t.Year() == 0 {
		t = t.AddDate(1970, 0, 0)
	}
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / SecondsInDay, true
}

func (r *TimeReader) search(text string) (t time.Time, ok bool) {
	find := func(layouts []string, suffixes []string, text string) (string, bool) {
		for _, layout := range layouts {
			for _, suffix := range suffixes {
				if _, err := time.Parse(layout+suffix, text); err == nil {
					return layout + suffix, true
				}
			}
		}
		return "", false
	}
	date, clock, layout := text, "", ""
	if upToHour, _, hasClock := strings.Cut(text, ":"); hasClock {
		space := strings.LastIndexByte(upToHour, ' ')
		date, clock = text[:max(0, space)], text[space+1:]
		if layout, ok = find(clockLayouts, zoneLayouts, clock); !ok {
			return t, false
		}
	}
	if date != "" {
		own, ok := find(dateLayouts[AnyOrder], zoneLayouts[:1], date)
		if !ok {
			own, ok = find(dateLayouts[r.Order], zoneLayouts[:1], date)
		}
		if layout = strings.TrimSpace(own + " " + layout); !ok {
			return t, false
		}
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	r.layout = layout
	return t, err == nil
}

var respellings = strings.NewReplacer(",", " ", " at ", " ", "Sept ", "Sep ", "Sept.", "Sep", "Sept-", "Sep-")

// These match the times of C's ctime and of Twitter, whose year comes last, and those of web logs and of SAS.
var (
	yearLast    = regexp.MustCompile(`^(\w+ \d+) (\d+:.*) (\d{4})$`)
	colonBefore = regexp.MustCompile(`^(\d+/?[A-Za-z]{3}/?\d{4}):`)
)

// tidy leaves out commas, weekdays and the endings of ordinals, and puts the time after the date and a space.
func tidy(text string) string {
	if len(text) > 11 && text[10] == 'T' && text[4] == '-' {
		return text[:10] + " " + text[11:]
	} else if !strings.ContainsFunc(text, func(r rune) bool { return r > ':' || r == ',' }) {
		return text
	}
	fields := strings.Fields(respellings.Replace(text))
	if len(fields) > 3 && len(fields[0]) >= 3 && slices.Contains(weekdays, fields[0][:3]) {
		fields = fields[1:]
	}
	for i, field := range fields {
		switch digits := strings.TrimRight(field, "stndrh"); {
		case len(field) == len(digits)+2 && strings.Trim(digits, "0123456789") == "" && digits != "":
			fields[i] = digits
		case strings.HasSuffix(field, "am") || strings.HasSuffix(field, "pm"):
			fields[i] = strings.ToUpper(field)
		case field[0] >= 'A':
			fields[i] = strings.TrimSuffix(field, ".")
		}
	}
	if text = strings.Join(fields, " "); !strings.Contains(text, ":") {
		return text
	}
	return colonBefore.ReplaceAllString(yearLast.ReplaceAllString(text, "$1 $3 $2"), "$1 ")
}

// Dates finds whether a column holds times, and in which order. Like a [Mix], it is given each different value once.
type Dates struct {
	readers        [3]TimeReader // for each order
	times, others  int           // cells
	only           [3]int        // the values that can be read in just that order
	inDoubt        string        // the first that the two orders read differently
	firstRejection int           // the values that were no time, while none had been
}

// Add takes a value.
func (d *Dates) Add(text string, cells int) {
	const patience = 50
	if d.times == 0 && d.firstRejection >= patience {
		d.others += cells
		return
	}
	d.readers[DayFirst].Order, d.readers[MonthFirst].Order = DayFirst, MonthFirst
	day, dayFirst := d.readers[DayFirst].Days(text)
	month, monthFirst := d.readers[MonthFirst].Days(text)
	switch {
	case !dayFirst && !monthFirst:
		d.others, d.firstRejection = d.others+cells, d.firstRejection+1
		return
	case !monthFirst:
		d.only[DayFirst]++
	case !dayFirst:
		d.only[MonthFirst]++
	case day != month && d.inDoubt == "":
		d.inDoubt = text
	}
	d.times += cells
}

// AreTimes reports whether nearly all the cells are. The rest are then slips.
func (d *Dates) AreTimes() bool { return d.times > 3*d.others }

// Order returns the order that the values show, or AnyOrder; and a value that depends on the order, or "".
func (d *Dates) Order() (_ DateOrder, inDoubt string) {
	switch day, month := d.only[DayFirst], d.only[MonthFirst]; {
	case day > month:
		return DayFirst, d.inDoubt
	case month > 0:
		return MonthFirst, d.inDoubt
	}
	return AnyOrder, d.inDoubt
}
