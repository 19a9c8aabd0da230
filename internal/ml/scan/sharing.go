package scan

import (
	"github.com/perceptron/perceptron/internal/pace"
)

// sharing spreads a scan over the spare cores when the streaks between mistakes are long enough. Sparse rows wait for
// memory, and each core has its own queue for that.
type sharing struct {
	crew   pace.Crew
	streak int // the visits that have passed since a scan last stopped
	usual  int // a running mean of the streaks before that
}

// scan passes over some of visits, which cost so much work each. It returns y*s as p does.
func (s *sharing) scan(p *sparsePass, visits []int32, work int) (passed int, stopped bool, ys float64) {
	const blocksInStreak, leastValues = 8, 1500
	count := min(len(visits), max(1, blockValues/work))
	if block := min(max(s.streak, s.usual)/blocksInStreak, count/2); block*work < leastValues {
		passed, ys = p.scan(visits, count)
	} else {
		count = min(len(visits), block*pace.MostJobs)
		passed, ys = s.share(*p, visits[:count], block)
	}
	if s.streak += passed; passed < count {
		s.streak, s.usual = 0, (7*s.usual+s.streak+4)/8
	}
	return passed, passed < count, ys
}

// share scans all of visits, a block to each job. A late job may read the weights as they change, but by then nothing
// wants its result.
func (s *sharing) share(p sparsePass, visits []int32, block int) (passed int, ys float64) {
	first := s.crew.First((len(visits)+block-1)/block, func(i int) int {
		rows := visits[i*block : min(len(visits), (i+1)*block)]
		if passed, _ := p.scan(rows, len(rows)); passed < len(rows) {
			return i*block + passed
		}
		return -1
	})
	if first < 0 {
		return len(visits), 0
	}
	_, ys = p.scan(visits[first:][:1], 1)
	return first, ys
}
