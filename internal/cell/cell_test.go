package cell_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/perceptron/perceptron/internal/cell"
)

func TestWordsInAnyScript(t *testing.T) {
	for text, want := range map[string]string{
		"Gift-wrap, PLEASE! It's 2 x_y": "gift wrap please it s 2 x y",
		"Straße CAFE\u0301 ｆｕｌｌ":        "strasse café full",
		"Привет, МИР":                   "привет мир",
		"हिन्दी भाषा":                   "हिन्दी भाषा",
		"مرحبا بالعالم":                 "مرحبا بالعالم",
		"我爱你abc。好":                      "我 爱 我爱 你 爱你 abc 好",
		"กินข้าว":                       "กิ น กิน ข้ นข้ า ข้า ว าว",
		"win £100 or $5 ❤️":             "win £ 100 or $ 5 ❤",
		strings.Repeat("a", 101) + " b": "b",
	} {
		assert.Equal(t, want, strings.Join(slices.Collect(cell.WordsOf(text)), " "), text)
	}
}

func TestTimesInTheirUsualSpellings(t *testing.T) {
	const day = 19754 // 1 February 2024
	for text, want := range map[string]float64{
		"2024-02-01": day, "2024/2/1": day, "01.02.2024": day, "1.2.24": day, "01/02/2024": day, "1-2-2024": day, "1/2/24": day,
		"1 Feb 2024": day, "01-FEB-24": day, "February 1st, 2024": day, "Thursday, 1 February 2024": day, "2024年2月1日": day,
		"2024-02": day, "Feb 2024": day, "2024-02-01T12:00:00.000Z": day + .5, "2024-02-01 18:00:00+06:00": day + .5,
		"1/2/2024 6:00 pm": day + .75, "Thu, 01 Feb 2024 06:00:00 GMT": day + .25, "06:00": .25,
		"Thu Feb  1 06:00:00 2024": day + .25, "Thu Feb 01 07:00:00 +0100 2024": day + .25, "01/Feb/2024:06:00:00 +0000": day + .25,
		"01FEB2024:06:00:00": day + .25, "20240201T060000Z": day + .25, "Feb. 1, 2024 at 6:00 AM": day + .25, "1 Sept 2024": day + 213,
		"1. February 2024": day, "2024. 2. 1.": day, "02/2024": day, "2024/02": day, "Feb 1, 24": day,
	} {
		got, ok := (&cell.TimeReader{Order: cell.DayFirst}).Days(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"01/02/2024", "30-39", "1.2.3", "10-14", "2024", "2024-13-01", "May", "A/5 21171", "16:9"} {
		_, ok := new(cell.TimeReader).Days(text)
		assert.False(t, ok, text)
	}
}

func TestAnyDateCanShowTheOrder(t *testing.T) {
	for last, want := range map[string]cell.DateOrder{"13/02/2024": cell.DayFirst, "02/13/2024": cell.MonthFirst, "03/03/2024": cell.AnyOrder} {
		var dates cell.Dates
		dates.Add("01/02/2024", 1)
		dates.Add(last, 1)
		order, inDoubt := dates.Order()
		assert.Equal(t, []any{true, want, "01/02/2024"}, []any{dates.AreTimes(), order, inDoubt})
	}
}

func TestKindsOfText(t *testing.T) {
	for _, tc := range []struct {
		format           string
		different, times int
		want             cell.Kind
	}{
		{"red%d", 3, 2, cell.Categories}, {"u%d", 4, 1, cell.IDs}, {"u%d", 3, 1, cell.Categories}, {"u%d", 500, 2, cell.Categories},
		{"New York %d", 5, 100, cell.Categories}, {"San Diego%d", 4, 1, cell.Categories}, {"Ann Lee%d", 30, 1, cell.Words},
		{"a note about %d", 3, 1, cell.Words}, {"a long note about %d", 200, 5, cell.Words}, {"今天天气很好啊%d", 5, 1, cell.Words},
	} {
		var texts cell.Texts
		for i := range tc.different {
			texts.Add(fmt.Sprintf(tc.format, i), tc.times)
		}
		assert.Equal(t, tc.want, texts.Kind(false), "%v", tc)
	}
}

func FuzzCells(f *testing.F) {
	f.Add("Thu, 1st Feb 2024 6:00 pm 我爱你 ❤️")
	f.Fuzz(func(t *testing.T, text string) {
		var dates cell.Dates
		dates.Add(text, 1)
		for word := range cell.WordsOf(text) {
			assert.Contains(t, cell.Fold(text), word)
			assert.NotEmpty(t, word)
		}
	})
}
